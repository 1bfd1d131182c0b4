//! The colours of devices: warm for hosts, cool for TPUs, green for GPUs. No two devices share one.

use atoll_ir_core::prelude::*;

/// The hues of each family, in degrees, far enough apart to tell.
const HUES: [&[u32]; 4] = [&[38, 8, 58], &[130, 88, 158], &[212, 275, 182, 243, 302], &[332]];
/// How many shades of each hue there are.
const SHADES: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Colour {
    pub(super) hue: f64,
    /// From 0, which is the palest.
    pub(super) shade: usize,
}

/// Gives each device the next colour of its family, which it then keeps at every stage.
#[derive(Default)]
pub(super) struct Palette {
    colours: HashMap<Bytes, Colour>,
    used: [usize; HUES.len()],
}

impl Palette {
    pub(super) fn colour(&mut self, device: &Bytes) -> Colour {
        if let Some(&known) = self.colours.get(device) {
            return known;
        }
        let family = family(&device.to_str_lossy());
        let (hues, number) = (HUES[family], self.used[family]);
        self.used[family] += 1;
        // Once all are taken, steps of the golden ratio fill the gaps between the hues.
        let shift = ((number / hues.len() / SHADES) as f64 * 0.618_034).fract() * 20.0;
        let hue = f64::from(hues[number % hues.len()]) + shift;
        let colour = Colour { hue, shade: number / hues.len() % SHADES };
        self.colours.insert(device.clone(), colour);
        colour
    }

    /// A device's colour as `#rrggbb`, from black at a `lightness` of 0 to white at 1. No device is grey.
    pub(super) fn hex(&mut self, device: Option<&Bytes>, lightness: f64) -> String {
        let (Colour { hue, shade }, saturation) = match device {
            Some(device) => (self.colour(device), 0.7),
            None => (Colour { hue: 215.0, shade: 0 }, 0.12),
        };
        let lightness = lightness - shade as f64 * (0.8 * (1.0 - lightness)).min(0.13);
        let swing = saturation * lightness.min(1.0 - lightness);
        let channel = |offset: f64| {
            let sector = (offset + hue / 30.0) % 12.0;
            let level = lightness - swing * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0);
            (255.0 * level).round() as u8
        };
        format!("#{:02x}{:02x}{:02x}", channel(0.0), channel(8.0), channel(4.0))
    }
}

/// The row of [`HUES`] for the device called `name`.
fn family(name: &str) -> usize {
    if name.contains("CPU") || name.contains("HOST") || name.ends_with("host") {
        0
    } else if name.contains("GPU") {
        1
    } else if name.contains("TPU") || name.contains("XLA") {
        2
    } else {
        3
    }
}
