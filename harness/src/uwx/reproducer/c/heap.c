/* ---- An allocator that notices overruns, stray frees and leaks ---- */

#define GUARD 64
#define FRESH 0xa8

struct block {
    unsigned char *bytes;
    size_t size;
    struct block *next;
} *blocks;

void *allocate(size_t size)
{
    if (allowance == 0 && !spare)
        return NULL;
    allowance -= allowance > 0 && !spare;
    struct block *block = malloc(sizeof *block);
    *block = (struct block){malloc(size + GUARD), size, blocks};
    memset(block->bytes, FRESH, size + GUARD);
    blocks = block;
    return block->bytes;
}

void release(void *bytes)
{
    struct block **link = &blocks, *block;
    while (*link && (*link)->bytes != bytes)
        link = &(*link)->next;
    if (!(block = *link)) {
        if (bytes)
            fault("the library freed a block that it does not hold");
        return;
    }
    unsigned char *guard = block->bytes + block->size;
    if (guard[0] != FRESH || memcmp(guard, guard + 1, GUARD - 1))
        fault("the library wrote past the end of a block");
    *link = block->next;
    free(memset(bytes, 0xdd, block->size));
    free(block);
}

int starved;
struct uwx_env *env;
struct uwx_symbol_cache *cache;

void release_cache(void)
{
    uwx_release_symbol_cache(env, cache);
    cache = NULL;
}

int free_env(void)
{
    if (cache)
        release_cache();
    int result = uwx_free(env);
    env = NULL;
    if (blocks)
        fault("the library leaked memory");
    while (blocks)
        release(blocks->bytes);
    return result;
}

int init_env(alloc_cb alloc, free_cb dealloc)
{
    /* With no memory at all, failure is the expected result. */
    spare &= !starved;
    int result = uwx_register_alloc_cb(alloc, dealloc);
    env = uwx_init();
    uwx_register_alloc_cb(NULL, NULL);
    if (env && alloc && !blocks)
        fault("the library ignored the allocator");
    return env ? result : UWX_ERR_NOMEM;
}

