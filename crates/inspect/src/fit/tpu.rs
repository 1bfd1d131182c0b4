//! The generations of TPU, and their memory.

use std::fmt;
use std::str::FromStr;

/// The name, the GiB of memory of one device, and how many of what a slice's size counts make a device.
///
/// The memory is that of a chip in `jax.experimental.pallas.tpu.get_tpu_info` of JAX 0.8.2, to the nearest
/// GiB, and for v2 and v5p as Google names it. A v2 or v3 chip is two devices, and a later one is one.
const GENERATIONS: [(&str, u64, u64); 6] =
    [("v2", 8, 1), ("v3", 16, 1), ("v4", 32, 2), ("v5e", 16, 1), ("v5p", 95, 2), ("v6e", 32, 1)];

/// A generation of TPU, such as `v4`, or a slice, such as `v4-8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tpu {
    generation: usize,
    size: Option<u64>,
}

impl Tpu {
    /// The bytes of memory of what TensorFlow sees as one device, and calls a core.
    pub fn memory(self) -> u64 {
        GENERATIONS[self.generation].1 << 30
    }

    /// How many devices the slice has.
    pub fn devices(self) -> Option<u64> {
        self.size.map(|size| size.div_ceil(GENERATIONS[self.generation].2))
    }
}

impl FromStr for Tpu {
    type Err = String;

    fn from_str(text: &str) -> Result<Tpu, String> {
        let known = Vec::from_iter(GENERATIONS.iter().map(|it| it.0)).join(", ");
        let error = || {
            format!("{text:?} is no TPU; give one of {known}, with or without a size, as in v4-8")
        };
        let lower = text.to_ascii_lowercase().replace("v5litepod", "v5e");
        let (name, size) = match lower.split_once('-') {
            Some((name, size)) => {
                (name, Some(size.parse().ok().filter(|&size| size > 0).ok_or_else(error)?))
            }
            None => (&*lower, None),
        };
        let generation = GENERATIONS.iter().position(|it| it.0 == name).ok_or_else(error)?;
        Ok(Tpu { generation, size })
    }
}

impl fmt::Display for Tpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(GENERATIONS[self.generation].0)?;
        self.size.map_or(Ok(()), |size| write!(f, "-{size}"))
    }
}
