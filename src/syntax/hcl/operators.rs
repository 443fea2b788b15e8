//! Unary and binary operators.

use hcl_edit::expr::{BinaryOp, BinaryOperator, UnaryOp, UnaryOperator};

use super::expression::{Context, truth};
use super::{Evaluated, Invalid, is_unknown, is_wholly_known};
use crate::model::{Answer, Span};
use crate::syntax::{Node, Value};

pub(super) fn answer(answer: Answer, span: &Span) -> Node {
    Node::new(if answer == Answer::Maybe { Value::Unknown } else { Value::Bool(answer == Answer::Yes) }, span)
}

pub(super) fn equal(left: &Node, right: &Node) -> Answer {
    // A string with a hole in it, or a collection, is at least not null.
    let is_something = |node: &Node| node.is_list() || node.is_map() || node.as_str().is_some();
    match (left, right) {
        _ if is_wholly_known(left) && is_wholly_known(right) => left.same_data(right).into(),
        (null, other) | (other, null) if null.is_null() && is_something(other) => Answer::No,
        _ => Answer::Maybe,
    }
}

pub(super) fn unary(context: Context, operation: &UnaryOp, span: &Span) -> Evaluated {
    let operand = context.evaluate(&operation.expr)?;
    match *operation.operator.value() {
        UnaryOperator::Not => Ok(answer(!Answer::from(truth(&operand)?), span)),
        UnaryOperator::Neg if is_unknown(&operand) => Ok(Node::unknown(span)),
        UnaryOperator::Neg => Ok(Node::new(Value::Number(-operand.as_number().ok_or(Invalid)?), span)),
    }
}

pub(super) fn binary(context: Context, operation: &BinaryOp, span: &Span) -> Evaluated {
    use BinaryOperator::{And, Div, Eq, Greater, GreaterEq, Less, LessEq, Minus, Mod, Mul, NotEq, Or, Plus};
    let (left, operator) = (context.evaluate(&operation.lhs_expr)?, *operation.operator.value());
    let right = || context.evaluate(&operation.rhs_expr);
    let logical = |node: &Node| truth(node).map(Answer::from);
    let decided = match operator {
        And if logical(&left)? == Answer::No => Answer::No,
        Or if logical(&left)? == Answer::Yes => Answer::Yes,
        And => logical(&left)?.and(logical(&right()?)?),
        Or => logical(&left)?.or(logical(&right()?)?),
        Eq => equal(&left, &right()?),
        NotEq => !equal(&left, &right()?),
        _ => {
            let right = right()?;
            if is_unknown(&left) || is_unknown(&right) {
                return Ok(Node::unknown(span));
            }
            let (left, right) = left.as_number().zip(right.as_number()).ok_or(Invalid)?;
            let number = |result: f64| {
                if result.is_finite() { Ok(Node::new(Value::Number(result), span)) } else { Err(Invalid) }
            };
            match operator {
                Plus => return number(left + right),
                Minus => return number(left - right),
                Mul => return number(left * right),
                Div => return number(left / right),
                Mod => return number(left % right),
                Less => left < right,
                LessEq => left <= right,
                Greater => left > right,
                GreaterEq => left >= right,
                And | Or | Eq | NotEq => return Err(Invalid),
            }
            .into()
        }
    };
    Ok(answer(decided, span))
}
