/* ---- The IA-64 target, behind the copy-in callback ---- */

enum space { TABLE, HEADER, DESCRIPTORS, STACK, BACKING_STORE, REGISTER, NOWHERE };

/* Some bytes of unwind data, a word of the stacks, or a register. The newest comes first. */
struct piece {
    enum space space;
    uint64_t address, size;
    void *bytes;
    struct piece *next;
} *pieces;

void put(enum space space, uint64_t address, const void *bytes, size_t size)
{
    struct piece *piece = malloc(sizeof *piece);
    *piece = (struct piece){space, address, size, malloc(size), pieces};
    memcpy(piece->bytes, bytes, size);
    pieces = piece;
}

#define PUT(space, address, type, ...) \
    put(space, address, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

void unload(uint64_t address)
{
    for (struct piece *piece = pieces; piece; piece = piece->next)
        if (piece->space < STACK && piece->address == address)
            piece->space = NOWHERE;
}

/* The value of a word or a register that has not been put. */
uint64_t filler(uint64_t key)
{
    uint64_t mixed = ((key ^ key >> 29) + 1) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) & ~(uint64_t)((key & 0x1ff) == 0x1f8 ? 0 : 15);
}

void read_words(enum space space, uint64_t address, uint64_t *words, uint64_t otherwise)
{
    struct piece *piece = pieces;
    while (piece && (piece->space != space || piece->address != address))
        piece = piece->next;
    memcpy(words, piece ? piece->bytes : &otherwise, piece ? piece->size : sizeof otherwise);
}

enum space read_unwind_byte(uint64_t address, unsigned char *byte)
{
    for (struct piece *piece = pieces; piece; piece = piece->next)
        if (piece->space < STACK && address - piece->address < piece->size) {
            *byte = ((unsigned char *)piece->bytes)[address - piece->address];
            return piece->space;
        }
    return NOWHERE;
}

/* The reads that fail: those of one space, or of one address in it. */
struct failure {
    enum space space;
    int result, everywhere;
    uint64_t address;
} failure = {NOWHERE, 0, 0, 0};

intptr_t token;

int copy_in(int request, char *buffer, uint64_t address, int length, intptr_t given_token)
{
    int is_fr = request == UWX_COPYIN_REG && (int)address >> 8 == 2;
    int other_length = request == UWX_COPYIN_UINFO ? 4 : request == UWX_COPYIN_MSTACK ? 16 : 8;
    EQUALS(given_token, token);
    if (request < UWX_COPYIN_UINFO || request > UWX_COPYIN_REG ||
        (is_fr ? length != 16 : length != 8 && length != other_length) ||
        (uintptr_t)buffer % (length == 4 ? 4 : 8) ||
        (request == UWX_COPYIN_UINFO && address % length)) {
        fault("a malformed copy-in request");
        return 0;
    }
    uint64_t words[2] = {0, 0};
    enum space space = request == UWX_COPYIN_MSTACK ? STACK : BACKING_STORE;
    if (request == UWX_COPYIN_UINFO) {
        for (int i = 0; i < length; i++)
            if ((space = read_unwind_byte(address + i, (unsigned char *)words + i)) == NOWHERE) {
                fault("a read outside the unwind data");
                return 0;
            }
    } else if (request == UWX_COPYIN_REG) {
        uint64_t id = (uint64_t)(int)address;
        words[1] = filler(~(id << 1 | 1));
        read_words(space = REGISTER, id, words, filler(~(id << 1)));
    } else {
        for (int i = 0; i < length / 8; i++)
            read_words(STACK, address + 8 * i, words + i, filler(address + 8 * i));
    }
    if (space == failure.space && (failure.everywhere || address == failure.address))
        return failure.result == length ? 0 : failure.result;
    memcpy(buffer, words, length);
    return length;
}

