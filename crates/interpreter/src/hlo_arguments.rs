//! The arguments that only StableHLO has: sizes, tuples, tokens and narrow numbers.

use crate::array::Array;
use crate::goal::Goal;
use crate::key::Key;
use crate::value::Value;
use crate::world::{GUESSES, Role, World};
use atoll_dialect_stablehlo::{Code, is_token, kernel};
use atoll_dialect_tf::kernel::{to_dtype, to_type};
use atoll_ir_core::{Attr, DYNAMIC, Module, Type, TypeKind};
use atoll_kernels::{Result, Tensor, ensure};

/// On an argument, the name of the size that it holds.
const GLOBAL_CONSTANT: &str = "jax.global_constant";
const PLATFORM_INDEX: &str = "_platform_index";

/// For each guess, a dynamic size and the variable that it is a function of. JAX does not record
/// the function, and these fit the usual ones, such as `b`, `2*b`, `2*b + 1` and `b + 3`.
const SIZES: [(i64, i64); GUESSES.len()] = [(4, 4), (2, 1), (3, 1), (4, 1), (24, 12)];

/// The types in which the arguments of `goal` are drawn.
///
/// JAX may pass the variables of dynamic sizes as leading integers. A number that was drawn would
/// contradict the other arguments, so this suggests one.
pub(crate) fn types(goal: &Goal<'_>, module: &Module, world: &mut World) -> Vec<Type> {
    let mut types = goal.ir.func_inputs().to_vec();
    if goal.ir.kinds().any(|def| def.dialect().starts_with("tf"))
        || !module.bodies().any(|(_, ir)| ir.kinds().any(|def| Code::of(def).is_some()))
    {
        return types;
    }
    let first_dynamic = |ty: Type| ty.shape()?.iter().position(|&size| size == DYNAMIC);
    let given = goal.args.iter().zip(&types).find_map(|(name, &ty)| {
        world.given(name)?.shape().get(first_dynamic(ty)?).map(|&size| size as i64)
    });
    let (size, variable) = given.map_or(SIZES[world.recipe.guess], |size| (size, size));
    let is_dynamic = types.iter().any(|&ty| first_dynamic(ty).is_some());

    let mut is_leading = true;
    for (index, (name, ty)) in goal.args.iter().zip(&mut types).enumerate() {
        is_leading &= ty.rank() == Some(0) && [Type::I32, Type::I64].contains(&ty.element());
        let role = goal.ir.arg_attr(index, GLOBAL_CONSTANT).and_then(Attr::as_str);
        let value =
            if role == Some(PLATFORM_INDEX) { Some(0) } else { is_dynamic.then_some(variable) };
        if is_leading
            && let Some((value, dtype)) = value.zip(to_dtype(*ty))
            && let Ok(tensor) = Tensor::from_ints(dtype, &[], &[value])
        {
            world.suggest(name, tensor);
        }
        if first_dynamic(*ty).is_some() && world.given(name).is_none() {
            let sizes = ty.shape().unwrap_or_default().iter();
            *ty =
                ty.with_shape(&Vec::from_iter(sizes.map(|&own| if own < 0 { size } else { own })));
            world.has_guessed = true;
        }
    }
    types
}

/// The argument called `name`. The items of a tuple are called `name/0`, `name/1` and so on.
pub(crate) fn value(name: &str, ty: Type, world: &mut World) -> Result<Value> {
    if let TypeKind::Tuple(items) = *ty.kind() {
        let item = |(index, &ty): (usize, &Type)| value(&format!("{name}/{index}"), ty, world);
        return items.iter().enumerate().map(item).collect::<Result<_>>().map(Value::Tuple);
    }
    if is_token(ty) {
        return Ok(Value::Opaque(Key::of("token")));
    }
    let (None, Ok(held)) = (to_dtype(ty), kernel::dtype(ty)) else {
        return world.array(name, Some(ty), Role::Input).map(Value::from);
    };
    let wide = world.array(name, Some(ty.with_element(to_type(held))), Role::Input)?;
    let narrow = Array::elementwise(&[&wide], |x| kernel::round(x[0].clone(), ty))?;
    let is_kept =
        held.is_float() || world.given(name).is_none() || narrow.numbers() == wide.numbers();
    ensure!(is_kept, "needs `{name}` to be a {ty}, but it has numbers beyond that type");
    Ok(narrow.into())
}
