//! Reads the types and attributes of dialects, and aliases, which start as they do.
//!
//! `!dialect.name<...>` may also be written `!dialect<name<...>>`, and likewise with `#`.

use super::Parser;
use crate::registry::TypeSyntax;
use crate::{Attr, Diagnostic, Dialect, Result, Type, TypeDef, TypeKind};

impl<'a> Parser<'a> {
    /// Reads an alias, or a type of a dialect.
    pub(super) fn bang_type(&mut self) -> Result<Type> {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'!', "a type")?;
        if self.is_alias(name) {
            let alias = self.type_aliases.get(name).ok_or_else(|| self.undefined_alias(start))?;
            let target = alias.target;
            return self.count_alias(start, (alias.depth, alias.len), false).map(|()| target);
        }
        self.named_type(start, name)
    }

    /// Reads an alias, or an attribute of a dialect.
    pub(super) fn hash_attr(&mut self) -> Result<Attr> {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'#', "an attribute")?;
        if self.is_alias(name) {
            if !self.attr_aliases.contains_key(name) {
                self.read_loc_aliases_ahead(name)?;
            }
            let alias = self.attr_aliases.get(name).ok_or_else(|| self.undefined_alias(start))?;
            let target = alias.target.clone();
            self.count_alias(start, (alias.depth, alias.len), matches!(target, Attr::Loc(_)))?;
            return Ok(target);
        }
        let after_name = self.cursor;
        let enclosed = self.enclosed_name(name);
        let name = enclosed.as_deref().unwrap_or(name);
        let find = |name: &[u8]| {
            self.dialect_of(name)?.attrs.iter().copied().find(|def| def.name.as_bytes() == name)
        };
        let older = || find(self.respelled(&self.text_since(start))?.strip_prefix('#')?.as_bytes());
        let Some(def) = find(name).or_else(older) else {
            self.cursor = after_name;
            let text = self.unknown_item(start)?;
            let ty = self.trailing_type()?.filter(|&ty| ty != Type::NONE);
            return Ok(Attr::opaque(text, ty));
        };
        let params = (def.parse)(self)?;
        if enclosed.is_some() {
            self.expect(">")?;
        }
        Ok(Attr::dialect(def, params))
    }

    fn named_type(&mut self, start: usize, name: &[u8]) -> Result<Type> {
        let Some(dialect) = self.dialect_of(name).filter(|dialect| !dialect.types.is_empty())
        else {
            return match self.respelled(&format!("!{}", name.escape_ascii())) {
                Some(today) => match today.strip_prefix('!') {
                    Some(name) => self.nested(|p| p.named_type(start, name.as_bytes())),
                    None => super::parse_type(&today, self.registry),
                },
                None => Ok(Type::new(TypeKind::Opaque(&self.unknown_item(start)?))),
            };
        };
        let enclosed = self.enclosed_name(name);
        let name = enclosed.as_deref().unwrap_or(name);
        let Some(def) = dialect.types.iter().find(|def| def.name.as_bytes() == name) else {
            return Err(
                self.error_at(start, format!("there is no type `!{}`", name.escape_ascii()))
            );
        };
        let ty = self.type_params(start, def)?;
        if enclosed.is_some() {
            self.expect(">")?;
        }
        Ok(ty)
    }

    fn type_params(&mut self, start: usize, def: &'static TypeDef) -> Result<Type> {
        match def.syntax {
            TypeSyntax::Types(_) if !self.has_params() => Ok(Type::dialect(def.name, &[])),
            TypeSyntax::Types(accepts) => {
                let params = self.enclosed_types("<", ">")?;
                if let Some(param) = params.iter().find(|&&param| !accepts(param)) {
                    let message = format!("`!{}` cannot hold `{param}`", def.name);
                    return Err(self.error_at(start, message));
                }
                Ok(Type::dialect(def.name, &params))
            }
            TypeSyntax::Custom(parse, _) => Ok(Type::custom(def, &parse(self)?)),
        }
    }

    /// After a dialect's bare name, takes `<name` and returns `dialect.name`.
    fn enclosed_name(&mut self, dialect: &[u8]) -> Option<Vec<u8>> {
        if dialect.contains(&b'.') || !self.eat("<") {
            return None;
        }
        let word = self.peek_word();
        self.advance(word.len());
        Some([dialect, word].join(&b'.'))
    }

    /// Takes any parameters of the type or attribute at `start`, which no dialect defines, and
    /// returns its text: in the form with a dot, if it has one.
    fn unknown_item(&mut self, start: usize) -> Result<String> {
        if self.has_params() {
            self.skip_angle_brackets()?;
        }
        let text = self.text_since(start);
        if let Some((dialect, body)) = text.strip_suffix('>').and_then(|it| it.split_once('<'))
            && !dialect.contains('.')
            && body.starts_with(|c: char| c.is_ascii_alphabetic())
        {
            let params =
                body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "._".contains(c));
            if params.is_empty() || is_one_group(params) {
                return Ok(format!("{dialect}.{body}"));
            }
        }
        Ok(text.into_owned())
    }

    fn has_params(&self) -> bool {
        self.is_adjacent() && self.peek() == Some(b'<')
    }

    /// Reads the name that a definition gives to an alias.
    pub(super) fn alias_name(&mut self, sigil: u8) -> Result<&'a [u8]> {
        let (start, name) = (self.cursor.pos, self.sigil_name(sigil, "the name of an alias")?);
        if name.contains(&b'.') {
            return Err(self.error_at(
                start,
                "a name with a dot belongs to a dialect, so no alias can have it",
            ));
        }
        Ok(name)
    }

    fn is_alias(&self, name: &[u8]) -> bool {
        !self.has_params() && !name.contains(&b'.')
    }

    pub(super) fn dialect_of(&self, name: &[u8]) -> Option<&'static Dialect> {
        let prefix = name.split(|&byte| byte == b'.').next()?;
        self.registry.dialects().iter().copied().find(|dialect| dialect.name().as_bytes() == prefix)
    }

    fn undefined_alias(&self, start: usize) -> Diagnostic {
        self.error_at(start, format!("the alias `{}` is not defined", self.text_since(start)))
    }
}

/// Whether `text` is `<...>` and nothing more.
fn is_one_group(text: &str) -> bool {
    text.starts_with('<') && super::lexer::group_len(text.as_bytes()) == Some(text.len())
}
