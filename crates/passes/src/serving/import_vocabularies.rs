//! Puts the words of each vocabulary file into the program, which then needs no file.
//!
//! ```text
//! "tf.InitializeTableFromTextFileV2"(%table, "words.txt")   =>   "tf.LookupTableImportV2"(%table, ["a", "b"], [0, 1])
//! ```

use crate::prelude::*;
use crate::rewrite::rewrite_greedily;
use atoll_dialect_tf::ops::{
    InitializeTableFromTextFileV2 as InitializeTable, LookupTableImportV2, constant_tensor,
};
use atoll_ir_core::ops::arith::Constant;
use std::path::{Path, PathBuf};

/// `--tf-init-text-file-to-import`.
pub static IMPORT_VOCABULARIES: Pass = Pass::per_function(
    "tf-init-text-file-to-import",
    "Reads the file of each table that maps whole lines to their numbers, and fills the table from constants.",
    run,
)
.with_options(&[FOLDER]);

const FOLDER: PassOption = PassOption::text(
    "tf-saved-model-dir",
    "",
    "The SavedModel whose `assets` hold the files, in place of the paths in the program.",
);

const WHOLE_LINE: i64 = -2;
const LINE_NUMBER: i64 = -1;

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let mut errors = IndexMap::<Op, Diagnostic>::default();
    rewrite_greedily(ir, cx, |ir, op| {
        let init = ir.cast::<InitializeTable>(op)?;
        let path = path(ir, init, cx.text(&FOLDER))?;
        import(ir, init, &path, cx).map_err(|error| errors.insert(op, error)).ok()
    })?;
    // Such a table still reads its file when the program runs, which may be on another machine.
    for error in errors.into_values() {
        ir.warn(error.help("the op stays as it is"));
    }
    Ok(())
}

/// The file of `init`, if that is known and its lines are mapped to their numbers.
fn path(ir: &Body, init: InitializeTable, folder: &str) -> Option<PathBuf> {
    let name = constant_tensor(ir, init.filename(ir)).filter(|names| names.len() == 1)?;
    let path = Path::new(name.strings()?.first()?.as_str()?);
    if (init.key_index(ir), init.value_index(ir)) != (WHOLE_LINE, LINE_NUMBER) {
        return None;
    }
    Some(if folder.is_empty() {
        path.into()
    } else {
        Path::new(folder).join("assets").join(path.file_name()?)
    })
}

fn import(ir: &mut Body, init: InitializeTable, path: &Path, cx: &Context<'_>) -> Result {
    let text = cx.read_file(path).map_err(|error| {
        ir.error(init, format_args!("cannot read `{}`: {error}", path.display()))
    })?;
    let lines =
        text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let mut words = Vec::from_iter(lines.filter(|line| !line.is_empty()).map(Bytes::from));
    if let Ok(size) = usize::try_from(init.vocab_size(ir)) {
        if size > words.len() {
            let problem =
                format!("needs {size} words, but `{}` has {}", path.display(), words.len());
            return Err(ir.error(init, problem));
        }
        words.truncate(size);
    }
    let (table, offset, count) = (init.table_handle(ir), init.offset(ir), words.len() as i64);
    let numbers = (0..count).map(|line| line.wrapping_add(offset));
    let b = &mut ir.before(init);
    let keys = Constant::build(
        b,
        Dense::from_strings(Type::tensor(&[count], types::string()), words).into(),
    );
    let values =
        Constant::build(b, Dense::from_ints(Type::tensor(&[count], Type::I64), numbers).into());
    LookupTableImportV2::build(b, table, keys, values);
    ir.erase(init);
    Ok(())
}
