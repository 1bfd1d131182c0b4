//! Turns the arguments of a call into Rust's values.

use atoll::{Feed, Listener, Model, OpenOptions};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use std::path::PathBuf;

pub(crate) struct Request<'py> {
    fields: Bound<'py, PyDict>,
    listener: Listener,
}

/// A model that has not been read yet.
pub(crate) struct Source {
    place: Place,
    pub options: OpenOptions,
}

enum Place {
    File(PathBuf),
    /// A name and a content.
    Memory(String, PyBackedBytes),
}

impl<'py> Request<'py> {
    pub(crate) fn new(fields: Bound<'py, PyDict>, listener: Listener) -> Self {
        Request { fields, listener }
    }

    /// The argument called `key`, unless it is absent or `None`.
    pub(crate) fn get<T: FromPyObjectOwned<'py>>(&self, key: &str) -> PyResult<Option<T>> {
        let Some(value) = self.fields.get_item(key)?.filter(|value| !value.is_none()) else {
            return Ok(None);
        };
        value.extract::<T>().map(Some).map_err(|error| {
            let (py, error): (_, PyErr) = (value.py(), error.into());
            let text = format!("`{key}`: {}", error.value(py));
            if error.is_instance_of::<PyTypeError>(py) {
                PyTypeError::new_err(text)
            } else {
                PyValueError::new_err(text)
            }
        })
    }

    pub(crate) fn or_default<T: FromPyObjectOwned<'py> + Default>(&self, key: &str) -> PyResult<T> {
        Ok(self.get(key)?.unwrap_or_default())
    }

    pub(crate) fn required<T: FromPyObjectOwned<'py>>(&self, key: &str) -> PyResult<T> {
        self.get(key)?.ok_or_else(|| PyTypeError::new_err(format!("`{key}` is missing")))
    }

    /// The model at the path `key`, or with that name and the content `KEY_bytes`.
    pub(crate) fn source(&self, key: &str) -> PyResult<Source> {
        let place = match self.get(&format!("{key}_bytes"))? {
            Some(bytes) => Place::Memory(self.required(key)?, bytes),
            None => Place::File(self.required(key)?),
        };
        let feeds = self.or_default::<Vec<String>>("feeds")?.join(",");
        let options = OpenOptions {
            devices: self.or_default("devices")?,
            tags: self.or_default("tags")?,
            signature: self.get("signature")?,
            feeds: Feed::parse_list(&feeds, "", "").map_err(PyValueError::new_err)?,
            fetches: self.or_default("fetches")?,
            listener: self.listener.clone(),
            ..OpenOptions::default()
        };
        Ok(Source { place, options })
    }
}

impl Source {
    pub(crate) fn open(&self) -> atoll::Result<Model> {
        match &self.place {
            Place::File(path) => Model::open_with(path, &self.options),
            Place::Memory(name, bytes) => Model::from_bytes(name, &bytes[..], &self.options),
        }
    }
}
