/* A stack of numbers, for a small program whose DWARF has many kinds of entry. */
#define STACK_DEPTH 16
#define IS_EMPTY(stack) ((stack)->count == 0)

enum status { FULL = -2, EMPTY, OK };

typedef struct {
    unsigned is_real : 1;
    unsigned scale : 7;
    union {
        long long whole;
        double real;
    } as;
} number;

struct stack {
    int count;
    number items[STACK_DEPTH];
    enum status (*on_error)(const struct stack *, enum status);
};

extern struct stack operands;

enum status push(struct stack *stack, long long whole);
enum status pop(struct stack *stack, long long *whole);
