/* Conditions that only test columns against constants. They can neither fail nor warn, so they may
 * be asked about a whole block, whichever of its rows reach them. */
#include "runtime/query/expr/node.h"

#include "runtime/query/core/marks.h"

enum { DEEPEST = 8 }; /* each level of marks is on the stack */

static tl_logic logic_of(const tl_node *node) {
    return node->form == TL_OPERATION ? node->operation->logic : TL_NO_LOGIC;
}

/* The test that the node makes of one column, if that is all that it does; else NULL. */
static const tl_test *test_of(const tl_node *node, const tl_column **column) {
    if (node->form == TL_COLUMN) {
        *column = node->column;
        return &tl_test_for_true;
    }
    if (node->form != TL_OPERATION || !node->test || node->test->form == TL_BY_TEXT) return NULL;
    for (size_t i = 0; i < node->operands.len; i++)
        if (node->operands.at[i]->form != (i == 0 ? TL_COLUMN : TL_CONSTANT)) return NULL;
    *column = node->operands.at[0]->column;
    return node->test;
}

/* Of an `and`, only the leading tests count, as any other operand might fail or warn. */
bool tl_node_rules_out(const tl_node *node, size_t start) {
    const tl_column *column;
    const tl_test *test = test_of(node, &column);
    if (test) return tl_test_rules_out(test, column, start);
    if (logic_of(node) != TL_AND) return false;
    TL_EACH (operand, &node->operands) {
        test = test_of(*operand, &column);
        if (!test) return false;
        if (tl_test_rules_out(test, column, start)) return true;
    }
    return false;
}

static bool pays(const tl_node *node, size_t count, int depth) {
    const tl_column *column;
    const tl_test *test = test_of(node, &column);
    if (test) return count >= tl_marks_pay_from(test, column);
    if (logic_of(node) == TL_NO_LOGIC || depth == DEEPEST) return false;
    TL_EACH (operand, &node->operands)
        if (!pays(*operand, count, depth + 1)) return false;
    return true;
}

/* An `and` by itself does better to hand each operand the rows that are left. */
bool tl_node_should_mark(const tl_node *node, size_t count) {
    return logic_of(node) != TL_AND && pays(node, count, 0);
}

static void mark(const tl_node *node, size_t start, tl_marks *marks) {
    const tl_column *column;
    const tl_test *test = test_of(node, &column);
    if (test) {
        tl_marks_of(test, column, start, marks);
        return;
    }
    mark(node->operands.at[0], start, marks);
    for (size_t i = 1; i < node->operands.len; i++) {
        tl_marks other;
        mark(node->operands.at[i], start, &other);
        if (logic_of(node) == TL_AND)
            tl_marks_and(marks, &other);
        else
            tl_marks_or(marks, &other);
    }
    if (logic_of(node) == TL_NOT) tl_marks_not(marks);
}

size_t tl_node_keep_marked(const tl_node *node, tl_expr_rows rows, int32_t *kept) {
    tl_marks marks;
    mark(node, (size_t)(rows.at[0] - rows.at[0] % TL_BLOCK), &marks);
    return tl_marks_keep(&marks, rows.at, rows.len, kept);
}
