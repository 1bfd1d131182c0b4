//! The formats that no processor type matches, by the layout of their bits.

/// A sign, an exponent and a mantissa. A format with no mantissa has no sign and no zero either.
#[derive(Clone, Copy)]
pub(super) struct Narrow {
    pub(super) exponent_bits: u32,
    pub(super) mantissa_bits: u32,
    pub(super) bias: i32,
    pub(super) specials: Specials,
}

/// Which bit patterns are not numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Specials {
    /// The greatest exponent means infinity or NaN.
    Ieee,
    NanIsAllOnes,
    NanIsNegativeZero,
    /// What is too large becomes the greatest number.
    None,
}

impl Narrow {
    /// Rounds to the nearest number, and a tie to the even one.
    pub(super) fn encode(self, value: f64) -> u64 {
        let (ones, has_sign) = (self.sign_bit() - 1, self.mantissa_bits > 0);
        if !has_sign && value < 0.0 {
            return ones;
        }
        let sign = if has_sign && value.is_sign_negative() { self.sign_bit() } else { 0 };
        let magnitude = if value.is_finite() { self.round(value.abs()) } else { u64::MAX };
        match self.specials {
            Specials::Ieee if value.is_nan() => {
                sign | self.infinity() | 1 << (self.mantissa_bits - 1)
            }
            Specials::Ieee => sign | magnitude.min(self.infinity()),
            Specials::NanIsNegativeZero if magnitude > ones => self.sign_bit(),
            Specials::NanIsNegativeZero if magnitude == 0 => 0,
            _ => sign | magnitude.min(ones),
        }
    }

    pub(super) fn decode(self, bits: u64) -> f64 {
        let ones = self.sign_bit() - 1;
        let (magnitude, is_negative) = (bits & ones, bits & self.sign_bit() != 0);
        let value = match self.specials {
            Specials::Ieee if magnitude == self.infinity() => f64::INFINITY,
            Specials::Ieee if magnitude > self.infinity() => f64::NAN,
            Specials::NanIsAllOnes if magnitude == ones => f64::NAN,
            Specials::NanIsNegativeZero if magnitude == 0 && is_negative => return f64::NAN,
            _ => {
                let field = (magnitude >> self.mantissa_bits) as i32;
                let exponent = (field - self.bias).max(self.least_exponent());
                let leading = u64::from(field > 0 || self.mantissa_bits == 0) << self.mantissa_bits;
                let mantissa = magnitude & ((1 << self.mantissa_bits) - 1);
                (leading | mantissa) as f64 * self.unit(exponent)
            }
        };
        if is_negative { -value } else { value }
    }

    /// The bits of a finite `magnitude`, as if the exponent had no upper bound.
    fn round(self, magnitude: f64) -> u64 {
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(self.least_exponent());
        let units = (magnitude / self.unit(exponent)).round_ties_even() as u64;
        // The leading bit of `units`, and any carry out of it, add to the exponent's field.
        let field = ((exponent + self.bias) as u64) << self.mantissa_bits;
        (field + units).saturating_sub(1 << self.mantissa_bits)
    }

    /// The distance between neighbouring numbers that have this exponent.
    fn unit(self, exponent: i32) -> f64 {
        f64::from_bits(((exponent - self.mantissa_bits as i32 + 1023) as u64) << 52)
    }

    fn least_exponent(self) -> i32 {
        i32::from(self.mantissa_bits > 0) - self.bias
    }

    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.mantissa_bits)
    }
}
