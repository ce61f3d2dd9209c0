/* ---- The lookup callback ---- */

/* A request with its keys and values, or the answer to it. */
struct message {
    int request;
    uint64_t ip;
    int reply, in_place;
    uint64_t *vector;
    size_t words;
    struct message *next;
} *answers, *awaited;

void add_message(struct message **link, struct message message)
{
    size_t size = message.words * sizeof *message.vector;
    message.vector = memcpy(malloc(size), message.vector, size);
    message.next = *link;
    *link = memcpy(malloc(sizeof message), &message, sizeof message);
}

void await(struct message request)
{
    struct message **last = &awaited;
    while (*last)
        last = &(*last)->next;
    add_message(last, request);
}

#define MESSAGE(request, ip, reply, in_place, ...) \
    (struct message){request, ip, reply, in_place, (uint64_t[]){__VA_ARGS__}, \
                     LENGTH(((uint64_t[]){__VA_ARGS__})), NULL}
/* From now on, this request gets this answer. */
#define ANSWER(...) add_message(&answers, MESSAGE(__VA_ARGS__))
/* The next call must make this request. */
#define AWAIT(request, ip, ...) await(MESSAGE(request, ip, 0, 0, __VA_ARGS__))

void check_requests_made(void)
{
    if (awaited)
        fault("the library left out a request to the lookup callback");
    awaited = NULL;
}

int is_name(uint64_t key)
{
    return (key & 0xffff) == UWX_KEY_MODULE || (key & 0xffff) == UWX_KEY_FUNC;
}

void check_request(int request, uint64_t ip, const uint64_t *vector)
{
    if (!awaited) {
        fault("one request too many to the lookup callback");
        return;
    }
    EQUALS(request, awaited->request);
    EQUALS(ip, awaited->ip);
    for (size_t i = 0; request != UWX_LKUP_FREE && i < awaited->words && i < 20; i++)
        if (i % 2 == 0 || !is_name(vector[i - 1]))
            EQUALS(vector[i], awaited->vector[i]);
    awaited = awaited->next;
}

int look_up(int request, uint64_t ip, intptr_t given_token, uint64_t **vector)
{
    /* The last answer, and the names in it, which are spoilt once they have been freed. */
    static uint64_t *given;
    static char *names[2];
    EQUALS(given_token, token);
    if (allowance < 0)
        check_request(request, ip, *vector);
    struct message *answer = answers;
    while (answer && (answer->request != request || answer->ip != ip))
        answer = answer->next;
    if (request == UWX_LKUP_FREE) {
        if (*vector != given)
            fault("the library freed another vector than the answer");
        for (int i = 0; i < 2; i++)
            if (names[i])
                memset(names[i], '!', strlen(names[i]));
    } else if (answer) {
        if (!answer->in_place || answer->words > 20)
            *vector = calloc(answer->words + 20, sizeof **vector);
        given = memcpy(*vector, answer->vector, answer->words * sizeof **vector);
        for (uint64_t *pair = given; pair[0]; pair += 2)
            if (is_name(pair[0]) && pair[1]) {
                char *name = strdup((char *)(uintptr_t)pair[1]);
                pair[1] = (uintptr_t)(names[pair[0] & 1] = name);
            }
    }
    return answer ? answer->reply : UWX_LKUP_NOTFOUND;
}

