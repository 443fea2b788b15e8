//! Unary and binary operators.

use hcl_edit::expr::{BinaryOp, BinaryOperator, UnaryOp, UnaryOperator};

use super::convert::type_of;
use super::expression::{Context, truth};
use super::{EXACT_DIGITS, Evaluated, Invalid, is_unknown, is_wholly_known, rounded};
use crate::model::{Answer, Span};
use crate::syntax::{Tree, Type, Value};

/// A boolean, which is unknown for "maybe".
pub(super) fn boolean(answer: Answer, span: &Span) -> Tree {
    let value = match answer {
        Answer::Yes => Value::Bool(true),
        Answer::No => Value::Bool(false),
        Answer::Maybe => Value::Unknown,
    };
    Tree::new(value, span)
}

pub(super) fn equal(left: &Tree, right: &Tree) -> Answer {
    if left.is_null() && right.is_null() {
        return Answer::Yes;
    }
    if is_wholly_known(left) && is_wholly_known(right) {
        if !left.same_data(right) {
            return Answer::No;
        }
        return same_type(&type_of(left), &type_of(right));
    }
    if left.is_null() && cannot_be_null(right) || right.is_null() && cannot_be_null(left) {
        Answer::No
    } else {
        Answer::Maybe
    }
}

/// A string or a collection is not null, even if parts of it are unknown.
fn cannot_be_null(value: &Tree) -> bool {
    value.is_collection() || value.as_str().is_some()
}

/// Values of different types are never equal, so `var.list == []` is always false.
fn same_type(left: &Type, right: &Type) -> Answer {
    match (left, right) {
        (Type::Any | Type::Unknown, _) | (_, Type::Any | Type::Unknown) => Answer::Maybe,
        _ if std::mem::discriminant(left) != std::mem::discriminant(right) => Answer::No,
        _ if left.is_definite() && right.is_definite() => (left == right).into(),
        _ => Answer::all(
            left.members()
                .into_iter()
                .zip(right.members())
                .map(|(ours, theirs)| same_type(ours, theirs)),
        ),
    }
}

/// A result without the error of binary fractions, so that `0.1 + 0.2` is `0.3`.
pub(super) fn number(result: f64, span: &Span) -> Evaluated {
    if !result.is_finite() {
        return Err(Invalid);
    }
    let short = rounded(result, EXACT_DIGITS - 4);
    let is_short = result.fract() != 0.0 && rounded(result, EXACT_DIGITS) == short;
    let result = if is_short { short } else { result };
    Ok(Tree::new(Value::Number(result), span))
}

pub(super) fn unary(context: Context, operation: &UnaryOp, span: &Span) -> Evaluated {
    let operand = context.evaluate(&operation.expr)?;
    match *operation.operator.value() {
        UnaryOperator::Not => Ok(boolean(!logical(&operand)?, span)),
        UnaryOperator::Neg if is_unknown(&operand) => Ok(Tree::unknown(span)),
        UnaryOperator::Neg => Ok(Tree::new(
            Value::Number(-operand.as_number().ok_or(Invalid)?),
            span,
        )),
    }
}

pub(super) fn binary(context: Context, operation: &BinaryOp, span: &Span) -> Evaluated {
    use BinaryOperator::{And, Eq, NotEq, Or};
    let operator = *operation.operator.value();
    let left = context.evaluate(&operation.lhs_expr)?;
    match operator {
        And if logical(&left)? == Answer::No => return Ok(boolean(Answer::No, span)),
        Or if logical(&left)? == Answer::Yes => return Ok(boolean(Answer::Yes, span)),
        _ => {}
    }
    let right = context.evaluate(&operation.rhs_expr)?;
    let result = match operator {
        And => logical(&left)?.and(logical(&right)?),
        Or => logical(&left)?.or(logical(&right)?),
        Eq => equal(&left, &right),
        NotEq => !equal(&left, &right),
        _ => return numeric(operator, &left, &right, span),
    };
    Ok(boolean(result, span))
}

pub(super) fn logical(operand: &Tree) -> Result<Answer, Invalid> {
    truth(operand).map(Answer::from)
}

fn numeric(operator: BinaryOperator, left: &Tree, right: &Tree, span: &Span) -> Evaluated {
    use BinaryOperator::{Div, Greater, GreaterEq, Less, LessEq, Minus, Mod, Mul, Plus};
    if is_unknown(left) || is_unknown(right) {
        return Ok(Tree::unknown(span));
    }
    let left = left.as_number().ok_or(Invalid)?;
    let right = right.as_number().ok_or(Invalid)?;
    match operator {
        Plus => number(left + right, span),
        Minus => number(left - right, span),
        Mul => number(left * right, span),
        // Terraform has infinities, and its `x % 0` is `x`. Neither is modelled.
        Div | Mod if right == 0.0 => Ok(Tree::unknown(span)),
        Div => number(left / right, span),
        Mod if left.fract() != 0.0 || right.fract() != 0.0 => Ok(Tree::unknown(span)),
        Mod => number(left % right, span),
        Less => Ok(Tree::new(Value::Bool(left < right), span)),
        LessEq => Ok(Tree::new(Value::Bool(left <= right), span)),
        Greater => Ok(Tree::new(Value::Bool(left > right), span)),
        GreaterEq => Ok(Tree::new(Value::Bool(left >= right), span)),
        _ => Err(Invalid),
    }
}
