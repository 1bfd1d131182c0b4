//! Tensors and lists in words.

use atoll_ir_core::Loc;
use atoll_kernels::{DType, Tensor, layout};

/// `float32[2,3]`.
pub(crate) fn type_of(dtype: DType, shape: &[usize]) -> String {
    format!("{dtype}[{}]", Vec::from_iter(shape.iter().map(usize::to_string)).join(","))
}

/// The element of `tensor` that is at `index` in row-major order.
pub(crate) fn element(tensor: &Tensor, index: usize) -> String {
    const LONGEST: usize = 60;
    let spell = || -> atoll_kernels::Result<String> {
        let one = layout::slice(&tensor.reshape(&[tensor.len()])?, &[index], &[1])?;
        Ok(match one.dtype() {
            DType::String => {
                let text = String::from_utf8_lossy(&one.strings()?[0]).into_owned();
                let start = String::from_iter(text.chars().take(LONGEST));
                format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
            }
            DType::Bool => one.reshape(&[])?.to_bool()?.to_string(),
            DType::U64 => (one.to_int()? as u64).to_string(),
            DType::F64 => format!("{:?}", one.to_float()?),
            DType::C64 | DType::C128 => {
                let parts =
                    Tensor::from_bytes(DType::F64, &[2], one.cast(DType::C128)?.to_bytes()?)?
                        .to_floats()?;
                format!("{}{:+}i", parts[0] as f32, parts[1] as f32)
            }
            dtype if dtype.is_int() => one.to_int()?.to_string(),
            _ => format!("{:?}", one.to_float()? as f32),
        })
    };
    spell().unwrap_or_else(|_| "?".into())
}

/// The first few elements of `tensor`.
pub(crate) fn start_of(tensor: &Tensor) -> String {
    const SHOWN: usize = 4;
    let shown = (0..tensor.len().min(SHOWN)).map(|index| element(tensor, index));
    Vec::from_iter(shown.chain((tensor.len() > SHOWN).then(|| "...".into()))).join(", ")
}

/// `[1, 2]` for the element at `index` of a tensor with this shape.
pub(crate) fn coordinates(mut index: usize, shape: &[usize]) -> String {
    let mut coordinates = vec![0; shape.len()];
    for (coordinate, &size) in coordinates.iter_mut().zip(shape).rev() {
        (*coordinate, index) = (index % size, index / size);
    }
    format!("{coordinates:?}")
}

/// `1 result` or `2 results`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of `names`, each in backquotes.
pub(crate) fn list(names: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 12;
    let more = names.len().saturating_sub(SHOWN);
    let text =
        Vec::from_iter(names.take(SHOWN).map(|name| format!("`{}`", name.as_ref().escape_debug())))
            .join(", ");
    if more == 0 { text } else { format!("{text} and {more} more") }
}

/// ` at FILE:LINE`, if `loc` has one.
pub(crate) fn at(loc: &Loc) -> String {
    loc.position().map(|(file, line, _)| format!(" at {file}:{line}")).unwrap_or_default()
}
