//! The functions that an encoded `AttrValue` names, read without converting the rest of it.

const LIST: u32 = 1;
const FUNC: u32 = 10;
const LISTED_FUNC: u32 = 9;
use crate::legacy::proto::encoded;
use crate::legacy::wire::{Field, Writer, fields};

pub(crate) fn function_names(value: &[u8]) -> impl Iterator<Item = &str> {
    let listed = children(value, LIST).flat_map(|list| children(list, LISTED_FUNC));
    children(value, FUNC)
        .chain(listed)
        .filter_map(|func| str::from_utf8(children(func, 1).last()?).ok())
}

/// `value` with the names that `rename` gives, if it names any function.
pub(crate) fn rename_functions(
    value: &[u8],
    rename: &mut dyn FnMut(&str) -> Option<String>,
) -> Option<Vec<u8>> {
    function_names(value).next()?;
    let mut write = |w: &mut Writer, number, func| {
        w.message(number, |w| {
            for field in fields(func).flatten() {
                let name = Some(field)
                    .filter(|field| field.number == 1)
                    .and_then(|field| str::from_utf8(field.bytes().ok()?).ok());
                match name.and_then(&mut *rename) {
                    Some(name) => w.bytes(1, name),
                    None => w.field(field),
                }
            }
        })
    };
    Some(encoded(|w| {
        children(value, FUNC).for_each(|func| write(w, FUNC, func));
        for list in children(value, LIST) {
            w.message(LIST, |w| {
                children(list, LISTED_FUNC).for_each(|func| write(w, LISTED_FUNC, func))
            });
        }
    }))
}

fn children(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    fields(message).flatten().filter(move |field| field.number == number).flat_map(Field::bytes)
}
