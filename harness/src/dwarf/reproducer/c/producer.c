/* What producers have handed out until their finish, each with a copy. */
static struct lasting {
    Dwarf_P_Debug dbg;
    const void *start;
    size_t size;
    struct lasting *next;
    char copy[];
} *lasting;

void keep(Dwarf_P_Debug dbg, const void *start, size_t size) {
    struct lasting *kept = malloc(sizeof *kept + size);
    if (!kept)
        abort();
    *kept = (struct lasting){dbg, start, size, lasting};
    memcpy(kept->copy, start, size);
    lasting = kept;
}

void finish(Dwarf_P_Debug dbg) {
    for (struct lasting *kept = lasting; kept; kept = kept->next) {
        if (dbg && kept->dbg == dbg) {
            if (memcmp(kept->start, kept->copy, kept->size))
                see("breach changed_result\n");
            kept->dbg = NULL;
        }
    }
    memset(handles, 0, sizeof handles);
    number(dwarf_producer_finish(dbg, err));
}

/* Unless it has other answers, the callback gives the indices 1, 2... and symbols 101, 102... */
static struct answer {
    int index;
    Dwarf_Unsigned symbol;
    int stores_nothing;
} *answers;
static int answer_count, section_count, reenter, narrow;
static Dwarf_P_Debug transforming;

int on_section_b(char *name, int size, Dwarf_Unsigned type, Dwarf_Unsigned flags,
                 Dwarf_Unsigned link, Dwarf_Unsigned info, Dwarf_Unsigned *symbol, int *status) {
    if (!name || !symbol || !status) {
        see("breach null_pointer\n");
        return -1;
    }
    int nth = section_count++;
    struct answer usual = {nth + 1, nth + 101, 0};
    struct answer answer = nth < answer_count ? answers[nth] : usual;
    if (!answer.stores_nothing)
        *symbol = narrow ? (Dwarf_Unsigned)(int)answer.symbol : answer.symbol;
    *status = 1; /* Only the result says whether the callback failed. */
    keep(transforming, name, strlen(name) + 1);
    see("callback ");
    see_text(name, (size_t)-1);
    see(": size %d, type %lld, flags %lld, link %lld, info %lld, symbol %lld\n", size,
        (long long)type, (long long)flags, (long long)link, (long long)info, (long long)*symbol);
    if (reenter) {
        void *die = dwarf_new_die(transforming, 0x24, NULL, NULL, NULL, NULL, NULL);
        see("pointer %s\n", die ? "new" : "null");
    }
    return answer.index;
}

int on_section(char *name, int size, Dwarf_Unsigned type, Dwarf_Unsigned flags, Dwarf_Unsigned link,
               Dwarf_Unsigned info, int *symbol, int *status) {
    Dwarf_Unsigned wide = symbol ? *symbol : 0;
    narrow = 1;
    int index = on_section_b(name, size, type, flags, link, info, symbol ? &wide : NULL, status);
    if (symbol)
        *symbol = (int)wide;
    return index;
}

void transform(Dwarf_P_Debug dbg) {
    transforming = dbg;
    struct lasting *before = lasting;
    Dwarf_Signed count = dwarf_transform_to_disk_form(dbg, err);
    /* A transform that fails leaves no sections, so their names need not last. */
    for (struct lasting *name = lasting; count < 0 && name != before; name = name->next)
        name->dbg = NULL;
    number(count);
    answer_count = section_count = reenter = narrow = 0;
}
