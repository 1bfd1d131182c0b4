//! Reads a function's header on one thread and its body on another. With many replicas, the header
//! is most of a module's text.
//!
//! The body cannot wait for the arguments, so it guesses that they are `%arg0` to `%argN`, each of
//! the type that it is first used as. The header then confirms this. If it does not, or if either
//! has a fault, the caller reads the whole text again on one thread.

use super::Parser;
use super::lexer::Cursor;
use super::table::Place;
use crate::ops::func::{FUNCTION_TYPE, parse_header};
use crate::{Attr, Block, Dict, Loc, Region, Result, Type, TypeKind};

/// The shortest header that pays for a thread, in bytes.
const MIN_HEADER: usize = 512 << 10;
/// The shortest text of an argument.
const MIN_ARG: usize = "%arg0:i1,".len();
/// A function that starts further right is not alone on its line.
const MAX_COLUMN: usize = 128;

/// What a glance at the end of a header's line says of it.
pub(crate) struct Guess {
    args: usize,
    /// Where `%arg0` goes in the table of names.
    first: Place,
    /// Where the body's `{` is.
    end: usize,
}

impl Parser<'_> {
    /// A guess about the header that is next, if that is worth a thread.
    pub(crate) fn guess_long_header(&mut self) -> Option<Guess> {
        // A second parser would know of no aliases, and no older spellings.
        let is_plain =
            self.type_aliases.is_empty() && self.attr_aliases.is_empty() && !self.is_older;
        let is_alone = self.cursor.pos - self.cursor.line_start <= MAX_COLUMN;
        if !(self.may_guess && is_plain && is_alone && self.scope.is_empty()) {
            return None;
        }
        let line = &self.rest()[..memchr::memchr(b'\n', self.rest())?];
        let header = line.trim_ascii_end().strip_suffix(b"{")?;
        if header.len() < MIN_HEADER {
            return None;
        }
        let last = header[memchr::memrchr(b'%', header)?..].strip_prefix(b"%arg")?;
        let last: usize =
            str::from_utf8(last.split(|&byte| byte == b':').next()?).ok()?.parse().ok()?;
        let first = self.stems.place(b"arg0");
        let fits = last < header.len() / MIN_ARG && first.after(last).is_some();
        fits.then(|| Guess { args: last + 1, first, end: self.cursor.pos + header.len() })
    }

    /// Reads the header and the body of the function at `loc`. An error says only that this failed.
    pub(crate) fn header_and_body(&mut self, guess: &Guess, loc: &Loc) -> Result<(Dict, Region)> {
        self.has_guessed = true;
        let Parser { src, file, first_line, registry, cursor, depth, .. } = *self;
        let (body, header) = crate::threads::join(
            || self.body_after(guess),
            || {
                let fresh = Parser::new(src, file.as_str(), first_line, registry);
                Parser { cursor, depth, ..fresh }.header(guess, loc)
            },
        );
        let (entry, region) = body?;
        let attrs = header.and_then(|(attrs, locs)| self.confirm(entry, attrs, locs));
        Ok((attrs.ok_or_else(|| self.error("the header is not as guessed"))?, region))
    }

    /// The function's attributes and its arguments' locations, if the names and the end are as guessed.
    fn header(mut self, guess: &Guess, loc: &Loc) -> Option<(Dict, Vec<Loc>)> {
        let first = self.stems.place(b"arg0");
        let (mut locs, mut has_names) = (Vec::with_capacity(guess.args), true);
        let attrs = parse_header(&mut self, loc, |_, arg| {
            has_names &= first.after(locs.len()) == Some(arg.name.place);
            locs.push(arg.loc);
            Ok(())
        });
        let is_plain = self.attr_aliases.is_empty() && !self.is_older;
        let is_right = has_names && locs.len() == guess.args && self.cursor.pos == guess.end;
        attrs.ok().filter(|_| is_plain && is_right).map(|attrs| (attrs, locs))
    }

    fn body_after(&mut self, guess: &Guess) -> Result<(Block, Region)> {
        self.cursor = Cursor { pos: guess.end, token_end: guess.end, ..self.cursor };
        self.make_room(guess.args)?;
        self.reserve_for_rest(guess.args);
        let (mark, entry, untyped) = (self.mark(), self.ir.new_block(), untyped());
        let args = (0..guess.args).map(|_| self.ir.add_arg(entry, untyped, Loc::Unknown));
        self.scope.values.insert_run(guess.first, args);
        self.scope.untyped = Some(untyped);
        let region = self.region_from(mark, Some(entry))?;
        Ok((entry, region))
    }

    /// Gives the arguments of `entry` their types and `locs`, unless one was used as another type.
    fn confirm(&mut self, entry: Block, attrs: Dict, locs: Vec<Loc>) -> Option<Dict> {
        let (inputs, _) = attrs.get(FUNCTION_TYPE).and_then(Attr::as_type)?.signature()?;
        let untyped = self.scope.untyped.take()?;
        for (index, &ty) in inputs.iter().enumerate() {
            let arg = self.ir.args(entry)[index];
            match self.ir.ty(arg) {
                used_as if used_as == ty => {}
                used_as if used_as == untyped => self.ir.set_type(arg, ty),
                _ => return None,
            }
        }
        self.ir.set_arg_locs(entry, locs);
        Some(attrs)
    }
}

/// The type of an argument that has not been used yet. No text stands for it.
fn untyped() -> Type {
    Type::new(TypeKind::Opaque("<untyped>"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PrintOptions, Registry, parse_module, parse_module_in_parallel};

    /// A function of 5,000 arguments, whose body uses a few.
    fn function(name: &str) -> String {
        let padding = "x".repeat(MIN_HEADER / 5000);
        let arg = |n| format!("%arg{n}: tensor<{}xf32> {{t.name = \"{padding}\"}}", n % 3);
        let args = Vec::from_iter((0..5000).map(arg)).join(", ");
        format!(
            r#"func.func @{name}({args}) -> tensor<1xf32> attributes {{t.last}} {{
              %0 = "t.a"(%arg4999, %arg2, %arg2) ({{
              ^bb0(%arg5000: i1):
                "t.b"(%arg5000, %arg3) : (i1, tensor<0xf32>) -> ()
              }}) : (tensor<1xf32>, tensor<2xf32>, tensor<2xf32>) -> i1
              return %arg1 : tensor<1xf32>
            }}
            "#
        )
    }

    /// Checks that two threads read `text` as one does, and says whether the guess held.
    #[track_caller]
    fn guess_holds(text: &str) -> bool {
        let (text, registry) = (text.as_bytes(), Registry::new().allow_unregistered(true));
        let options = PrintOptions { generic: true, debug_info: true, ..Default::default() };
        let [one, two] = [
            parse_module(text, "in", &registry),
            parse_module_in_parallel(text, "in", 1, &registry),
        ]
        .map(|result| {
            let module = result.map_err(|error| format!("{error:?}"))?;
            module.self_check().unwrap();
            Ok::<_, String>(module.to_text(&options))
        });
        assert!(one == two, "{:?} against {:?}", one.as_ref().err(), two.as_ref().err());
        let mut parser = Parser { may_guess: true, ..Parser::new(text, "in", 1, &registry) };
        parser.file().is_ok() && parser.has_guessed
    }

    #[test]
    fn printed_functions_are_read_on_two_threads() {
        let text = function("f");
        assert!(guess_holds(&text));
        assert!(guess_holds(&text.replace('\n', "\r\n")));
        assert!(guess_holds(&text.replace("}, %arg8:", "} loc(\"seven\"), %arg8:")));
        assert!(guess_holds(&format!("module {{\n{text}{}}}", function("g"))));
    }

    #[test]
    fn a_wrong_guess_changes_neither_the_module_nor_the_error() {
        let text = function("f");
        for (old, new) in [
            ("%arg7:", "%seven:"),
            ("%arg7:", "%arg07:"),
            ("%arg7:", "%arg8:"),
            ("%arg7:", "%arg7"),
            ("%arg4999:", "%arg4998:"),
            ("%arg4999:", "%arg9000:"),
            ("%arg4999:", "%arg18446744073709551615:"),
            ("%arg2: tensor<2xf32>", "%arg2: i1"),
            ("{t.last}", "{operand_segment_sizes}"),
            ("{t.last} {", "{t.last = \"%arg5000:\"} {"),
            ("{t.last} {", "{\n t.last} {"),
            ("{t.last} {", "{t.last} // {\n{"),
            ("func.func", "!t = i1\nfunc.func"),
            ("%arg2, %arg2)", "%arg2, %arg2#1)"),
            ("%arg5000, %arg3", "%arg5000, %arg5001"),
            ("%arg5000, %arg3", "%arg5000, %arg2"),
            ("%0 =", "%arg9 ="),
            ("return", "}"),
        ] {
            assert!(text.contains(old) && !guess_holds(&text.replacen(old, new, 1)), "{new}");
        }
        let with_alias = text.replace("}, %arg8:", "} loc(#late), %arg8:");
        assert!(!guess_holds(&format!("{with_alias}\n#late = loc(\"seven\")")));
    }
}
