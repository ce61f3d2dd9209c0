/*
 * Compiles a toy language to x86-64 assembly that a debugger can step through.
 * A program changes one variable, total, and exits with it.
 *
 *     cc toy_compiler.c $(pkg-config --cflags --libs lockstep-dwarf) -o toy_compiler
 *     ./toy_compiler sum.toy > sum.s && cc sum.s -o sum
 *     gdb sum -ex 'break sum.toy:3' -ex run -ex next -ex 'print total'
 */

#include <dwarf.h>
#include <inttypes.h>
#include <libdwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A symbol is the index of a name here. The sections' names follow main's. */
static const char *symbols[32] = { NULL, "main" };
enum { MAIN = 1 };

/* Each word's assembly and its size. total is at -4(%rbp). */
static const struct word {
    const char *name, *assembly;
    int size;
} words[] = {
    { "begin", "push %%rbp; mov %%rsp, %%rbp\n", 4 },
    { "set", "movl $%d, -4(%%rbp)\n", 7 },
    { "add", "mov $%d, %%eax; add %%eax, -4(%%rbp)\n", 8 },
    { "sub", "mov $%d, %%eax; sub %%eax, -4(%%rbp)\n", 8 },
    { "end", "mov -4(%%rbp), %%eax; pop %%rbp; ret\n", 5 },
    { NULL, NULL, 0 },
};

/* Every call passes NULL for its Dwarf_Error, so every failure comes here. */
static void fail(Dwarf_Error error, Dwarf_Ptr path)
{
    fprintf(stderr, "%s: %s\n", (char *)path, dwarf_errmsg(error));
    exit(1);
}

/* Gives a section one number, as its index and as its symbol. */
static int add_section(char *name, int size, Dwarf_Unsigned type, Dwarf_Unsigned flags,
    Dwarf_Unsigned link, Dwarf_Unsigned info, int *symbol, int *error)
{
    static int latest = MAIN;
    (void)size, (void)type, (void)flags, (void)link, (void)info, (void)error;
    symbols[++latest] = name;
    return *symbol = latest;
}

/* Prints the code, adds a row for each line, and returns the code's size. */
static Dwarf_Addr translate(Dwarf_P_Debug dbg, char *path)
{
    FILE *source = fopen(path, "r");
    if (!source) {
        perror(path);
        exit(1);
    }
    Dwarf_Unsigned file = dwarf_add_file_decl(dbg, path, 0, 0, 0, NULL);
    Dwarf_Addr address = 0;
    char line[80];
    dwarf_lne_set_address(dbg, 0, MAIN, NULL);
    puts(".section .note.GNU-stack\n.text\n.globl main\nmain:");
    for (int number = 1; fgets(line, sizeof line, source); number++) {
        char name[8] = "";
        int operand = 0;
        const struct word *word = words;
        sscanf(line, "%7s %d", name, &operand);
        while (word->name && strcmp(word->name, name) != 0)
            word++;
        if (!word->name) {
            fprintf(stderr, "%s:%d: unknown word\n", path, number);
            exit(1);
        }
        dwarf_add_line_entry(dbg, file, address, number, 0, 1, 0, NULL);
        printf(word->assembly, operand);
        address += word->size;
    }
    dwarf_lne_end_sequence(dbg, address, NULL);
    fclose(source);
    return address;
}

static Dwarf_P_Die add_die(Dwarf_P_Debug dbg, Dwarf_Tag tag, Dwarf_P_Die parent, char *name)
{
    Dwarf_P_Die die = dwarf_new_die(dbg, tag, parent, NULL, NULL, NULL, NULL);
    dwarf_add_AT_name(die, name, NULL);
    return die;
}

static void cover(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Addr size)
{
    dwarf_add_AT_targ_address(dbg, die, DW_AT_low_pc, 0, MAIN, NULL);
    dwarf_add_AT_targ_address(dbg, die, DW_AT_high_pc, size, MAIN, NULL);
}

/* Describes the unit, its function and its variable. */
static void describe(Dwarf_P_Debug dbg, char *path, Dwarf_Addr size)
{
    Dwarf_P_Die unit = add_die(dbg, DW_TAG_compile_unit, NULL, path);
    dwarf_add_die_to_debug(dbg, unit, NULL);
    cover(dbg, unit, size);

    Dwarf_P_Die type = add_die(dbg, DW_TAG_base_type, unit, "int");
    dwarf_add_AT_unsigned_const(dbg, type, DW_AT_encoding, DW_ATE_signed, NULL);
    dwarf_add_AT_unsigned_const(dbg, type, DW_AT_byte_size, 4, NULL);

    Dwarf_P_Die function = add_die(dbg, DW_TAG_subprogram, unit, "main");
    dwarf_add_AT_flag(dbg, function, DW_AT_external, 1, NULL);
    cover(dbg, function, size);

    Dwarf_P_Die total = add_die(dbg, DW_TAG_variable, function, "total");
    Dwarf_P_Expr location = dwarf_new_expr(dbg, NULL);
    dwarf_add_expr_gen(location, DW_OP_breg6, -4, 0, NULL);
    dwarf_add_AT_reference(dbg, total, DW_AT_type, type, NULL);
    dwarf_add_AT_location_expr(dbg, total, DW_AT_location, location, NULL);
}

/* Prints each section's bytes, and then asks the assembler for its relocations. */
static void print_sections(Dwarf_P_Debug dbg)
{
    const unsigned char *contents[32] = {0};
    Dwarf_Signed index, link, sections = dwarf_transform_to_disk_form(dbg, NULL);
    Dwarf_Unsigned size, arrays, count;
    int version;
    while (sections--) {
        const unsigned char *bytes = dwarf_get_section_bytes(dbg, 0, &index, &size, NULL);
        contents[index] = bytes;
        printf(".section %s\n", symbols[index]);
        for (Dwarf_Unsigned i = 0; i < size; i++)
            printf(".byte %d\n", bytes[i]);
    }
    dwarf_get_relocation_info_count(dbg, &arrays, &version, NULL);
    while (arrays--) {
        Dwarf_Relocation_Data entry;
        dwarf_get_relocation_info(dbg, &index, &link, &count, &entry, NULL);
        printf(".section %s\n", symbols[link]);
        for (; count--; entry++) {
            Dwarf_Unsigned addend = 0;
            for (int i = entry->drd_length; i--;)
                addend = addend << 8 | contents[link][entry->drd_offset + i];
            printf(".reloc %" PRIu64 ", R_X86_64_%d, %s + %" PRIu64 "\n", entry->drd_offset,
                8 * entry->drd_length, symbols[entry->drd_symbol_index], addend);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: toy_compiler SOURCE > ASSEMBLY\n", stderr);
        return 2;
    }
    Dwarf_P_Debug dbg = dwarf_producer_init(
        DW_DLC_WRITE | DW_DLC_SIZE_64 | DW_DLC_TARGET_LITTLEENDIAN | DW_DLC_SYMBOLIC_RELOCATIONS,
        add_section, fail, argv[1], NULL);
    dwarf_producer_set_isa(dbg, DW_ISA_X86_64, NULL);
    describe(dbg, argv[1], translate(dbg, argv[1]));
    print_sections(dbg);
    dwarf_producer_finish(dbg, NULL);
}
