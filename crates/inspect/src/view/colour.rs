//! The colour of a device: warm for hosts, cool for TPUs, green for GPUs. It depends on the name
//! alone, so a device looks the same at every stage and in every format.

/// The hue of the device called `name`, in degrees.
pub(super) fn hue(name: &str) -> u32 {
    let (first, range) = if name.contains("CPU") || name.contains("HOST") || name.ends_with("host")
    {
        (38, 50)
    } else if name.contains("GPU") {
        (110, 60)
    } else if name.contains("TPU") || name.contains("XLA") {
        (212, 130)
    } else {
        (330, 40)
    };
    let numbers =
        name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
    let ordinal = numbers
        .fold(u32::from(name.contains("localhost")), |sum, next| (sum * 8 + next % 1000) % 1000);
    // Steps of the golden ratio keep neighbours far apart.
    first - range / 2 + (500 + ordinal * 618) % 1000 * range / 1000
}

/// A device's colour as `#rrggbb`, from black at a `lightness` of 0 to white at 1. No device is grey.
pub(super) fn hex(device: Option<&str>, lightness: f64) -> String {
    let (hue, saturation) = device.map_or((215.0, 0.12), |name| (f64::from(hue(name)), 0.7));
    let channel = |offset: f64| {
        let sector = (offset + hue / 30.0) % 12.0;
        let swing = saturation * lightness.min(1.0 - lightness);
        (255.0 * (lightness - swing * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0))).round()
            as u8
    };
    format!("#{:02x}{:02x}{:02x}", channel(0.0), channel(8.0), channel(4.0))
}
