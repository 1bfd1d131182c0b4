//! How TensorFlow wrote its types and attributes before they moved to the `tf_type` dialect.

/// Today's spelling of a type's name, an attribute's name or an opaque tensor.
pub(crate) fn respell(older: &str) -> Option<String> {
    if let Some(digits) = older.strip_prefix(r#"opaque<"tf", "#) {
        return Some(format!("#tf_type<tensor_proto : {digits}"));
    }
    if let Some(name) = older.strip_prefix("#tf.") {
        return Some(format!("#tf_type.{name}"));
    }
    Some(match older.strip_prefix("!tf.")? {
        "complex64" => "complex<f32>".to_owned(),
        "complex128" => "complex<f64>".to_owned(),
        name @ ("uint8" | "uint16" | "uint32" | "uint64") => name.replace("uint", "ui"),
        name => format!("!tf_type.{name}"),
    })
}
