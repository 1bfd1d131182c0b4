//! NumPy's `.npz`: a zip archive with an `.npy` file for each array.

use crate::error::{Error, ErrorKind, Result};
use atoll_interpreter::Arrays;
use atoll_kernels::{DType, Tensor, layout};
use npyz::{Endianness, NpyFile, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};
use std::fmt::Display;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// NumPy's letter and size for each type that it has. It saves a `bfloat16` as two raw bytes.
#[rustfmt::skip]
const TYPES: [(&str, DType); 15] = [
    ("b1", DType::Bool), ("i1", DType::I8), ("i2", DType::I16), ("i4", DType::I32), ("i8", DType::I64),
    ("u1", DType::U8), ("u2", DType::U16), ("u4", DType::U32), ("u8", DType::U64), ("f2", DType::F16),
    ("f4", DType::F32), ("f8", DType::F64), ("c8", DType::C64), ("c16", DType::C128), ("V2", DType::BF16),
];

/// Reads the arrays that `numpy.savez` or `numpy.savez_compressed` has written.
pub fn read_arrays(path: impl AsRef<Path>) -> Result<Arrays> {
    let name = path.as_ref().display();
    let bytes = std::fs::read(&path)
        .map_err(|error| Error::io(format_args!("cannot read {name}"), &error))?;
    let refuse = |text: String| Error::new(ErrorKind::Rejected, format!("{name} {text}"));
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| {
        refuse("is no .npz file\nwrite one with numpy.savez(path, name=array, ...)".into())
    })?;
    let mut arrays = Arrays::default();
    for index in 0..archive.len() {
        let file =
            archive.by_index(index).map_err(|error| refuse(format!("is damaged: {error}")))?;
        let entry = String::from_utf8_lossy(file.name_raw()).into_owned();
        let array = entry.strip_suffix(".npy").unwrap_or(&entry);
        let tensor = read_array(file).map_err(|error| bad_array(&name, array, &error))?;
        arrays.insert(array.to_owned(), tensor);
    }
    Ok(arrays)
}

/// Reads `bytes` as the `.npy` file of the input called `name`.
pub fn decode_array(name: &str, bytes: &[u8]) -> Result<Tensor> {
    read_array(bytes).map_err(|error| bad_array(&"`inputs`", name, &error))
}

fn bad_array(source: &dyn Display, name: &str, cause: &io::Error) -> Error {
    let text = format!("{source} has a bad array `{}`: {cause}", name.escape_debug());
    Error::new(ErrorKind::Rejected, text)
}

fn read_array(mut file: impl Read) -> io::Result<Tensor> {
    let header = NpyHeader::from_reader(&mut file)?;
    let npyz::DType::Plain(ty) = header.dtype() else {
        return Err(io::Error::other("it holds records"));
    };
    if ty.uses_pickled_array() {
        return Err(io::Error::other(
            "it holds Python objects; convert strings with `array.astype(bytes)`",
        ));
    }
    let mut shape = Vec::from_iter(header.shape().iter().map(|&size| size as usize));
    let is_fortran = header.order() == Order::Fortran;
    if is_fortran {
        shape.reverse();
    }
    let mut data = Vec::new();
    file.read_to_end(&mut data)?;
    let size =
        shape.iter().try_fold(ty.num_bytes().unwrap_or(0), |bytes, &size| bytes.checked_mul(size));
    if size != Some(data.len()) || ty.size_field() == 0 {
        return Err(io::Error::other("its data does not fit its shape"));
    }
    let tensor = match ty.type_char() {
        TypeChar::ByteStr => {
            let strings = NpyFile::with_header(header, &data[..]).into_vec::<Vec<u8>>()?;
            Tensor::from_strings(&shape, strings.into_iter().map(Into::into).collect())
        }
        TypeChar::UnicodeStr => {
            let strings = NpyFile::with_header(header, &data[..]).into_vec::<String>()?;
            Tensor::from_strings(&shape, strings.into_iter().map(Into::into).collect())
        }
        _ => {
            let dtype = number_type(&ty)?;
            if ty.endianness() == Endianness::Big {
                for number in
                    data.chunks_mut(dtype.width() / if dtype.is_complex() { 2 } else { 1 })
                {
                    number.reverse();
                }
            }
            Tensor::from_bytes(dtype, &shape, data.into())
        }
    };
    let axes = Vec::from_iter((0..shape.len()).rev());
    tensor
        .and_then(|it| if is_fortran { layout::transpose(&it, &axes) } else { Ok(it) })
        .map_err(io::Error::other)
}

fn number_type(ty: &TypeStr) -> io::Result<DType> {
    let code = format!("{}{}", ty.type_char().to_str(), ty.size_field());
    let found = TYPES.iter().find(|(own, _)| *own == code).map(|&(_, dtype)| dtype);
    found.ok_or_else(|| io::Error::other(format!("TensorFlow has no type for `{ty}`")))
}

/// The content of an `.npy` file that holds `tensor`.
pub fn encode_array(tensor: &Tensor) -> Result<Vec<u8>> {
    let parts = header_and_data(tensor).map_err(|error| Error::io("cannot write an array", &error));
    parts.map(|(header, data)| [&header[..], &data].concat())
}

pub(super) fn write<'a>(
    sink: &mut dyn Write,
    arrays: impl Iterator<Item = (&'a String, &'a Tensor)>,
) -> io::Result<()> {
    let mut archive = ZipWriter::new_stream(sink);
    for (name, tensor) in arrays {
        let (header, data) = header_and_data(tensor)?;
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        archive.start_file(format!("{name}.npy"), options.large_file(data.len() > 1 << 31))?;
        archive.write_all(&header)?;
        archive.write_all(&data)?;
    }
    archive.finish()?;
    Ok(())
}

fn header_and_data(tensor: &Tensor) -> io::Result<(Vec<u8>, bytes::Bytes)> {
    let (code, data) = encode(tensor).map_err(io::Error::other)?;
    let ty = npyz::DType::Plain(code.parse().map_err(io::Error::other)?);
    let shape = Vec::from_iter(tensor.shape().iter().map(|&size| size as u64));
    let mut header = Vec::new();
    WriteOptions::new_header_only()
        .dtype(ty)
        .shape(&shape)
        .writer(&mut header)
        .write_header_only()?;
    Ok((header, data))
}

/// NumPy's name for the type of `tensor`, and its elements. A float type that NumPy lacks is widened.
fn encode(tensor: &Tensor) -> atoll_kernels::Result<(String, bytes::Bytes)> {
    if tensor.dtype() == DType::String {
        let strings = tensor.strings()?;
        let width = strings.iter().map(|string| string.len()).max().unwrap_or(0).max(1);
        let mut data = vec![0; width * strings.len()];
        for (cell, string) in data.chunks_mut(width).zip(strings.iter()) {
            cell[..string.len()].copy_from_slice(string);
        }
        return Ok((format!("|S{width}"), data.into()));
    }
    match TYPES.iter().find(|&&(_, dtype)| dtype == tensor.dtype() && dtype != DType::BF16) {
        Some((code, dtype)) => Ok((
            format!("{}{code}", if dtype.width() == 1 { '|' } else { '<' }),
            tensor.to_bytes()?,
        )),
        None => Ok(("<f4".into(), tensor.cast(DType::F32)?.to_bytes()?)),
    }
}
