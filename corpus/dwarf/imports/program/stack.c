#include "stack.h"

struct stack operands;
static volatile unsigned char high_water;

static inline enum status fail(const struct stack *stack, enum status status)
{
    return stack->on_error ? stack->on_error(stack, status) : status;
}

enum status push(struct stack *stack, long long whole)
{
    if (stack->count == STACK_DEPTH)
        return fail(stack, FULL);
    stack->items[stack->count++].as.whole = whole;
    if (stack->count > high_water)
        high_water = (unsigned char)stack->count;
    return OK;
}

enum status pop(struct stack *stack, long long *whole)
{
    if (IS_EMPTY(stack))
        return fail(stack, EMPTY);
    *whole = stack->items[--stack->count].as.whole;
    return OK;
}
