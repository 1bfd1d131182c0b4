//! The short form of a convolution's dimensions: `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`.

use atoll_ir_core::{Attr, AttrWriter, Diagnostic, Dict, Key, Parser, Result, Type};

/// How one of the three tensors is written.
struct Part {
    before: &'static str,
    /// The letter and the field of each dimension that is not spatial.
    letters: [(&'static str, Key); 2],
    spatial: Key,
}

const PARTS: [Part; 3] = [
    Part {
        before: "",
        letters: [("b", "input_batch_dimension"), ("f", "input_feature_dimension")],
        spatial: "input_spatial_dimensions",
    },
    Part {
        before: "x",
        letters: [
            ("i", "kernel_input_feature_dimension"),
            ("o", "kernel_output_feature_dimension"),
        ],
        spatial: "kernel_spatial_dimensions",
    },
    Part {
        before: "->",
        letters: [("b", "output_batch_dimension"), ("f", "output_feature_dimension")],
        spatial: "output_spatial_dimensions",
    },
];

/// Reads the short form, and gives the nine fields.
pub(crate) fn parse_layout(p: &mut Parser<'_>) -> Result<Dict> {
    let mut fields = Vec::new();
    for part in &PARTS {
        p.expect(part.before)?;
        // For each place, its role: one of the two letters, or 2 more than a spatial number.
        let (loc, mut roles) = (p.here(), Vec::new());
        p.list("[", "]", |p| {
            roles.push(match part.letters.iter().position(|(letter, _)| p.eat_keyword(letter)) {
                Some(letter) => Some(letter),
                None => usize::try_from(p.integer()?).ok().map(|number| number + 2),
            });
            Ok(())
        })?;
        let places = invert(&roles).filter(|places| places.len() >= 2).ok_or_else(|| {
            let [(first, _), (second, _)] = part.letters;
            let message =
                format!("expected `{first}`, `{second}` and numbers from 0 up, each once");
            Diagnostic::error(loc, message)
        })?;
        let places = Vec::from_iter(places.into_iter().map(|place| place as i64));
        fields.extend(part.letters.iter().zip(&places).map(|(&(_, key), &at)| (key, at.into())));
        fields.push((part.spatial, Attr::dense_array(Type::I64, &places[2..])));
    }
    Ok(Dict::from_entries(fields))
}

/// Writes the short form, and says whether the fields have one.
pub(crate) fn print_layout(fields: &Dict, w: &mut AttrWriter<'_>) -> bool {
    let Some(all) = PARTS.iter().map(|part| roles(part, fields)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    for (part, roles) in PARTS.iter().zip(all) {
        w.text(part.before);
        w.text("[");
        w.list(roles, |w, role| match part.letters.get(role) {
            Some((letter, _)) => w.text(letter),
            None => w.int(role as i64 - 2),
        });
        w.text("]");
    }
    true
}

fn roles(part: &Part, fields: &Dict) -> Option<Vec<usize>> {
    let letters = part.letters.iter().map(|(_, key)| fields.get(key)?.as_int());
    let places = letters.chain(fields.get(part.spatial)?.to_ints()?.into_iter().map(Some));
    invert(&Vec::from_iter(places.map(|place| usize::try_from(place?).ok())))
}

/// The inverse of `order`, if that is a permutation.
fn invert(order: &[Option<usize>]) -> Option<Vec<usize>> {
    let mut inverse = vec![None; order.len()];
    for (place, &index) in order.iter().enumerate() {
        *inverse.get_mut(index?)? = Some(place);
    }
    inverse.into_iter().collect()
}
