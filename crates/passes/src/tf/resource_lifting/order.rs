//! The order in which TensorFlow reads and writes the variables of a call, a branch or a loop.
//!
//! Any order would be right, but this one becomes that of the compiled program's parameters.
//! It is the order of a hash table of their positions.

/// `items`, each with its position, in that order.
pub(super) fn by_position<T>(items: impl IntoIterator<Item = (usize, T)>) -> Vec<T> {
    let mut slots = empty(4);
    for (count, item) in items.into_iter().enumerate() {
        if (count + 1) * 4 >= slots.len() * 3 {
            let larger = empty((slots.len() * 2).max(64));
            let old = std::mem::replace(&mut slots, larger);
            for item in old.into_iter().flatten() {
                place(&mut slots, item);
            }
        }
        place(&mut slots, item);
    }
    slots.into_iter().flatten().map(|(_, item)| item).collect()
}

fn empty<T>(len: usize) -> Vec<Option<T>> {
    std::iter::repeat_with(|| None).take(len).collect()
}

fn place<T>(slots: &mut [Option<(usize, T)>], item: (usize, T)) {
    let (mut slot, mut step) = (item.0 * 37 % slots.len(), 0);
    while slots[slot].is_some() {
        step += 1;
        slot = (slot + step) % slots.len();
    }
    slots[slot] = Some(item);
}
