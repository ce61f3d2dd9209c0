/* Works out an expression of digits, + and * in postfix order. */
#include "stack.h"

static enum status apply(char symbol)
{
    long long left, right;

    if (pop(&operands, &right) != OK || pop(&operands, &left) != OK)
        return EMPTY;
    return push(&operands, symbol == '+' ? left + right : left * right);
}

int main(int argc, char **argv)
{
    static const char example[] = "12+3*";
    long long result;

    for (const char *next = argc > 1 ? argv[1] : example; *next; next++) {
        int digit = *next - '0';

        if ((digit >= 0 && digit <= 9 ? push(&operands, digit) : apply(*next)) != OK)
            goto failed;
    }
    if (pop(&operands, &result) == OK)
        return (int)result;
failed:
    return -1;
}
