//! One table of a file, with the values of its fields.

use crate::schema::{Field, Kind, Scalar, Table};
use bytes::Bytes;

/// A value, or what is wrong. Whoever knows where that is adds the place.
pub(super) type Outcome<T = ()> = Result<T, String>;

pub(super) struct Record {
    pub(super) table: &'static Table,
    /// One for each of the table's fields.
    pub(super) data: Vec<Datum>,
}

pub(super) enum Datum {
    Absent,
    /// For a float, its bits.
    Number(i64),
    /// A string, or a vector of little-endian numbers.
    Bytes(Bytes),
    One(Box<Record>),
    Many(Vec<Record>),
    /// The place of the blob with this index, which is known only once the flatbuffer is complete.
    Blob(usize),
}

impl Record {
    pub(super) fn new(table: &'static Table) -> Record {
        Record { table, data: table.fields.iter().map(|_| Datum::Absent).collect() }
    }

    fn index(&self, name: &str) -> usize {
        let index = self.table.fields.iter().position(|field| field.name == name);
        index.unwrap_or_else(|| panic!("`{}` has no field `{name}`", self.table.name))
    }

    fn get(&self, name: &str) -> (&'static Field, &Datum) {
        let index = self.index(name);
        (&self.table.fields[index], &self.data[index])
    }

    fn scalar(&self, name: &str) -> Scalar {
        if let Kind::Vector(scalar) = self.get(name).0.kind { scalar } else { Scalar::U8 }
    }

    pub(super) fn int(&self, name: &str) -> i64 {
        match self.get(name) {
            (_, Datum::Number(number)) => *number,
            (field, _) => field.default,
        }
    }

    pub(super) fn bytes(&self, name: &str) -> Bytes {
        if let Datum::Bytes(bytes) = self.get(name).1 { bytes.clone() } else { Bytes::new() }
    }

    pub(super) fn text(&self, name: &str) -> atoll_ir_core::Bytes {
        self.bytes(name)[..].into()
    }

    pub(super) fn ints(&self, name: &str) -> Vec<i64> {
        let scalar = self.scalar(name);
        self.bytes(name).chunks_exact(scalar.width()).map(|bytes| scalar.read(bytes)).collect()
    }

    pub(super) fn floats(&self, name: &str) -> Vec<f64> {
        self.ints(name).into_iter().map(float_of_bits).collect()
    }

    pub(super) fn one(&self, name: &str) -> Option<&Record> {
        if let Datum::One(record) = self.get(name).1 { Some(record) } else { None }
    }

    pub(super) fn one_mut(&mut self, name: &str) -> Option<&mut Record> {
        let index = self.index(name);
        if let Datum::One(record) = &mut self.data[index] { Some(record) } else { None }
    }

    pub(super) fn many(&self, name: &str) -> &[Record] {
        if let Datum::Many(records) = self.get(name).1 { records } else { &[] }
    }

    pub(super) fn many_mut(&mut self, name: &str) -> &mut [Record] {
        let index = self.index(name);
        if let Datum::Many(records) = &mut self.data[index] { records } else { &mut [] }
    }

    pub(super) fn set(&mut self, name: &str, datum: impl Into<Datum>) {
        let index = self.index(name);
        self.data[index] = datum.into();
    }

    pub(super) fn set_ints(&mut self, name: &str, ints: &[i64]) {
        let width = self.scalar(name).width();
        let bytes = ints.iter().flat_map(|int| int.to_le_bytes().into_iter().take(width));
        self.set(name, Datum::Bytes(bytes.collect()));
    }

    pub(super) fn set_floats(&mut self, name: &str, floats: impl IntoIterator<Item = f64>) {
        self.set_ints(name, &Vec::from_iter(floats.into_iter().map(bits_of_float)));
    }

    pub(super) fn with(mut self, name: &str, datum: impl Into<Datum>) -> Record {
        self.set(name, datum);
        self
    }

    pub(super) fn with_ints(mut self, name: &str, ints: &[i64]) -> Record {
        self.set_ints(name, ints);
        self
    }
}

pub(super) fn float_of_bits(bits: i64) -> f64 {
    f32::from_bits(bits as u32).into()
}

pub(super) fn bits_of_float(float: f64) -> i64 {
    (float as f32).to_bits().into()
}

/// The item that a file refers to by its `index`.
pub(super) fn lookup<'a, T>(items: &'a [T], index: i64, what: &str) -> Outcome<&'a T> {
    let item = usize::try_from(index).ok().and_then(|index| items.get(index));
    item.ok_or_else(|| format!("there is no {what} {index}"))
}

impl From<i64> for Datum {
    fn from(number: i64) -> Datum {
        Datum::Number(number)
    }
}

impl From<usize> for Datum {
    fn from(number: usize) -> Datum {
        Datum::Number(number as i64)
    }
}

impl From<bool> for Datum {
    fn from(flag: bool) -> Datum {
        Datum::Number(flag.into())
    }
}

impl From<&[u8]> for Datum {
    fn from(bytes: &[u8]) -> Datum {
        Datum::Bytes(Bytes::copy_from_slice(bytes))
    }
}

impl From<Record> for Datum {
    fn from(record: Record) -> Datum {
        Datum::One(record.into())
    }
}

impl From<Vec<Record>> for Datum {
    fn from(records: Vec<Record>) -> Datum {
        Datum::Many(records)
    }
}
