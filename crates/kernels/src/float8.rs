//! Floats of eight bits, as defined in "FP8 Formats for Deep Learning" (Micikevicius and others, 2022).

#[derive(Clone, Copy)]
pub(crate) struct Format {
    fraction_bits: i32,
    bias: i32,
    /// The code after that of the greatest finite number: infinity, or NaN if there is none.
    overflow: u8,
    nan: u8,
}

pub(crate) const E5M2: Format = Format { fraction_bits: 2, bias: 15, overflow: 0x7C, nan: 0x7E };
pub(crate) const E4M3FN: Format = Format { fraction_bits: 3, bias: 7, overflow: 0x7F, nan: 0x7F };

impl Format {
    pub(crate) fn decode(self, byte: u8) -> f32 {
        let code = byte & 0x7F;
        let size = if code < self.overflow {
            // Subnormal numbers are spaced as those with the least exponent are.
            let binade = (i32::from(code) >> self.fraction_bits).max(1) - 1;
            let units = i32::from(code) - (binade << self.fraction_bits);
            libm::ldexpf(units as f32, binade + 1 - self.bias - self.fraction_bits)
        } else if code == self.overflow && code != self.nan {
            f32::INFINITY
        } else {
            f32::NAN
        };
        if byte == code { size } else { -size }
    }

    pub(crate) fn encode(self, value: f32) -> u8 {
        let sign = u8::from(value.is_sign_negative()) << 7;
        if !value.is_finite() {
            return sign | if value.is_nan() { self.nan } else { self.overflow };
        }
        let exponent = libm::ilogbf(value).max(1 - self.bias);
        let units = libm::ldexpf(value.abs(), self.fraction_bits - exponent).round_ties_even();
        let code = ((exponent + self.bias - 1) << self.fraction_bits) + units as i32;
        sign | code.min(self.overflow.into()) as u8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_round_trips() {
        for format in [E5M2, E4M3FN] {
            for byte in 0..=u8::MAX {
                let value = format.decode(byte);
                assert!(value.is_nan() || format.encode(value) == byte, "{byte:#x}");
            }
        }
        assert_eq!([E5M2.decode(0x7B), E4M3FN.decode(0x7E)], [57344.0, 448.0]);
        assert_eq!([E5M2.decode(1), E4M3FN.decode(1)], [0.5_f32.powi(16), 0.5_f32.powi(9)]);
        assert_eq!([17.0, 19.0].map(|tie| E4M3FN.decode(E4M3FN.encode(tie))), [16.0, 20.0]);
    }
}
