/* ---- The files of uwx_find_symbol ---- */

char paths[256][40];

/* Writes a temporary file. With no bytes, the path leads nowhere. */
void make_file(int number, const unsigned char *bytes, size_t size)
{
    FILE *file = bytes ? tmpfile() : NULL;
    if (bytes && (!file || fwrite(bytes, 1, size, file) != size || fflush(file))) {
        perror("cannot write a temporary file");
        exit(2);
    }
    sprintf(paths[number], "/proc/self/fd/%s%d", file ? "" : "missing-",
            file ? fileno(file) : number);
}

#define MAKE_FILE(number, ...) \
    make_file(number, (unsigned char[]){__VA_ARGS__}, sizeof((unsigned char[]){__VA_ARGS__}))

