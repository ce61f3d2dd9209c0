//! `.debug_aranges`: the addresses that the unit covers.

use crate::address::CheckedRange;
use crate::output::Writer;
use crate::store::Grown;
use crate::{Producer, Range, Result, SectionId, Sections};

impl Producer {
    /// Records that the unit describes the code in `range`. The unit then needs a root.
    pub fn add_range(&mut self, range: Range) -> Result<()> {
        self.check_open()?;
        Ok(self.ranges.push(range.check(self.config)?)?)
    }
}

pub(crate) fn write(ranges: &[CheckedRange], sections: &mut Sections) -> Grown {
    let config = sections.config();
    let address_size = config.address_size.bytes();
    let mut out = Writer::new(config);
    out.header()?;
    out.section_offset(SectionId::Info, 0, 4)?;
    // No segments, then padding that aligns the ranges.
    out.data.extend(&[address_size, 0, 0, 0, 0, 0])?;
    for range in ranges {
        range.write(&mut out)?;
    }
    out.data.fill(0, 2 * u32::from(address_size))?;
    sections.add_with_header(SectionId::Aranges, &mut out)
}
