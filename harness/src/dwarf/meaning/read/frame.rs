//! `.debug_frame`.

use gimli::{Reader as _, constants as dw};

use super::{Malformed, Read, Reader};
use crate::dwarf::meaning::{Fact, Factors, Kind, Rule};

/// Stands in a CIE where an FDE has the offset of its CIE.
const CIE_ID: u32 = u32::MAX;

impl Reader<'_> {
    pub(super) fn frames(&mut self) -> Read {
        // The offset and factors of each CIE so far.
        let mut cies: Vec<(usize, Factors)> = Vec::new();
        while !self.input.is_empty() {
            let start = self.position();
            let length = self.input.read_u32()? as usize;
            // DWARF 2 aligns the length, and later versions the whole entry.
            let aligned = [length, length + 4]
                .iter()
                .any(|size| size % usize::from(self.address_size()) == 0);
            self.check(aligned, format_args!("the length {length} is not aligned"));
            self.check(
                length <= self.input.len(),
                format_args!("the length {length} passes the end"),
            );
            self.layout("length");
            self.input.truncate(length.min(self.input.len()))?;
            let end = self.position() + self.input.len();
            match self.input.read_u32()? {
                CIE_ID => cies.push((start, self.cie()?)),
                offset => {
                    self.points_into(Kind::Frame);
                    let cie = cies.binary_search_by_key(&(offset as usize), |&(start, _)| start);
                    let cie =
                        cie.map_err(|_| Malformed(format!("there is no CIE at {offset:#x}")))?;
                    self.layout("offset of the CIE");
                    let range = self.code_range()?;
                    self.fact(
                        Fact::Fde {
                            cie: cie as u64,
                            range,
                        },
                        "",
                    );
                    self.instructions(cies[cie].1);
                }
            }
            self.seek(end);
        }
        Ok(())
    }

    fn cie(&mut self) -> Read<Factors> {
        self.item("CIE id");
        self.constant(1, "version", 1)?;
        let augmentation = self.input.read_null_terminated_slice()?.slice().into();
        let factors = Factors {
            code: self.input.read_uleb128()?,
            data: self.input.read_sleb128()?,
        };
        let return_register = self.input.read_u8()?.into();
        self.fact(
            Fact::Cie {
                augmentation,
                factors,
                return_register,
            },
            "",
        );
        self.instructions(factors);
        Ok(factors)
    }

    /// Reads all of the input as instructions.
    fn instructions(&mut self, factors: Factors) {
        let (end, address_size) = (self.position() + self.input.len(), self.address_size());
        while let Some(&opcode) = self.input.first() {
            if opcode == dw::DW_CFA_nop.0 {
                self.zeros("nop");
                continue;
            }
            match Rule::read(&mut self.input, address_size) {
                Ok((opcode, rule)) => {
                    let name = opcode
                        .static_string()
                        .unwrap_or_default()
                        .trim_start_matches("DW_CFA_");
                    self.fact(Fact::Rule(Rule { factors, ..rule }), name);
                }
                Err(error) => return self.give_up(error, end),
            }
        }
    }
}
