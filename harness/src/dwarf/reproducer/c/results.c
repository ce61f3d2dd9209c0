/* An output argument is the second of three cells, so that a write beside it shows. */
#define BLANK 0x5e
#define OUTPUT(type, name) \
    type name[3];          \
    memset(name, BLANK, sizeof name)
#define PASS(name) (name##_given ? &name[1] : NULL)
#define STORED(name, succeeded) stored((unsigned char *)name, sizeof *name, succeeded)
#define GIVEN 1
#define NOT_GIVEN 0

int stored(const unsigned char *cells, size_t size, int succeeded) {
    int written[3] = {0, 0, 0};
    for (size_t i = 0; i < 3 * size; i++)
        written[i / size] |= cells[i] != BLANK;
    if (written[0] || written[2])
        see("breach wrote_outside\n");
    if (written[1] && !succeeded)
        see("breach wrote_on_failure\n");
    return written[1] && succeeded;
}

void see_bytes(const unsigned char *start, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (i % 16 == 0)
            see("\n%04lx:", (unsigned long)i);
        see(" %02x", start[i]);
    }
    see("\n");
}

void section(Dwarf_P_Debug dbg, Dwarf_Signed ignored, int index_given, int length_given) {
    OUTPUT(Dwarf_Signed, index);
    OUTPUT(Dwarf_Unsigned, length);
    void *start = dwarf_get_section_bytes(dbg, ignored, PASS(index), PASS(length), err);
    settle();
    Dwarf_Signed given = STORED(index, start != NULL) ? index[1] : -1;
    if (!STORED(length, start != NULL)) {
        pointer(start);
        return;
    }
    if (length[1] > 0) /* A caller may write to a section, so as to relocate it. */
        *(volatile char *)start = *(char *)start;
    keep(dbg, start, length[1]);
    see("section %lld", (long long)given);
    see_bytes(start, length[1]);
}

void block(Dwarf_P_Expr expr, int length_given) {
    OUTPUT(Dwarf_Unsigned, length);
    void *start = (void *)(size_t)dwarf_expr_into_block(expr, PASS(length), err);
    settle();
    if (!STORED(length, start != NULL)) {
        pointer(start);
        return;
    }
    see("block");
    see_bytes(start, length[1]);
}

void relocation_count(Dwarf_P_Debug dbg, int count_given, int version_given) {
    OUTPUT(Dwarf_Unsigned, count);
    OUTPUT(int, version);
    int status = dwarf_get_relocation_info_count(dbg, PASS(count), PASS(version), err);
    int ok = status == DW_DLV_OK;
    settle();
    if (STORED(count, ok) & STORED(version, ok))
        see("%lld arrays of version %d\n", (long long)count[1], version[1]);
    else
        number(status);
}

void relocations(Dwarf_P_Debug dbg, int index_given, int link_given, int count_given,
                 int entries_given) {
    OUTPUT(Dwarf_Signed, index);
    OUTPUT(Dwarf_Signed, link);
    OUTPUT(Dwarf_Unsigned, count);
    OUTPUT(Dwarf_Relocation_Data, entries);
    int status =
        dwarf_get_relocation_info(dbg, PASS(index), PASS(link), PASS(count), PASS(entries), err);
    int ok = status == DW_DLV_OK;
    settle();
    if (!(STORED(index, ok) & STORED(link, ok) & STORED(count, ok) & STORED(entries, ok))) {
        number(status);
        return;
    }
    see("relocations %lld for section %lld\n", (long long)index[1], (long long)link[1]);
    for (Dwarf_Relocation_Data entry = entries[1]; entry < entries[1] + count[1]; entry++)
        see("type %d, length %d, offset %lld, symbol %lld\n", entry->drd_type, entry->drd_length,
            (long long)entry->drd_offset, (long long)entry->drd_symbol_index);
    keep(dbg, entries[1], count[1] * sizeof *entries[1]);
}
