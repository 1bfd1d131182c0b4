//! Results that follow from the definitions, on tensors large enough to span blocks and threads.

use atoll_kernels::batch_norm::{self, Normalization};
use atoll_kernels::random::Philox;
use atoll_kernels::reduce::{Reduction, Scan, reduce, scan};
use atoll_kernels::subscript::{self, Subscript};
use atoll_kernels::text::{self, Notation, Style};
use atoll_kernels::window::{Padding, Window};
use atoll_kernels::{Binary, Complex, DType, Limits, Result, Tensor, Unary, gradient};
use atoll_kernels::{
    conv, einsum, generate, index, layout, linalg, matmul, nn, pad, pool, resize, search,
};

fn ints(shape: &[usize], values: &[i32]) -> Tensor {
    Tensor::from_vec(shape, values.to_vec()).unwrap()
}

fn counting(dtype: DType, shape: &[usize]) -> Tensor {
    generate::iota(dtype, shape.iter().product()).unwrap().reshape(shape).unwrap()
}

/// Small whole numbers, whose sums and products are exact in any order.
fn drawn(seed: u64, dtype: DType, shape: &[usize]) -> Tensor {
    let all = Philox::new(seed, 0).integers(shape, &Tensor::scalar(-3), &Tensor::scalar(4));
    all.unwrap().cast(dtype).unwrap()
}

fn dot(a: &Tensor, b: &Tensor) -> f64 {
    assert_eq!(a.shape(), b.shape());
    a.to_floats().unwrap().iter().zip(b.to_floats().unwrap()).map(|(a, b)| a * b).sum()
}

#[track_caller]
fn assert_close(actual: &Tensor, expected: &[f64]) {
    let actual = actual.to_floats().unwrap();
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-5 * b.abs().max(1.0);
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_close),
        "{actual:?}"
    );
}

#[test]
fn bytes_are_shared_and_need_no_alignment() -> Result<()> {
    let file = bytes::Bytes::from(vec![9, 1, 0, 0, 0, 2, 0, 0, 0]);
    let x = Tensor::from_bytes(DType::I32, &[2], file.slice(1..))?;
    assert_eq!(
        layout::transpose(&x.reshape(&[1, 2])?, &[1, 0])?.stored_bytes().as_ptr(),
        file[1..].as_ptr()
    );
    assert_eq!(*x.add(&x)?.values::<i32>()?, [2, 4]);
    assert_eq!(*x.values::<i32>()?, [1, 2]);
    Ok(())
}

#[test]
fn splats_stay_splats() -> Result<()> {
    let x = Tensor::full(DType::F32, &[1 << 20, 1 << 20], 2.0)?;
    let y = layout::concat(&[x.mul(&x)?, x.add(&x)?], 1)?.unary(Unary::Sqrt)?.cast(DType::I8)?;
    assert_eq!(layout::transpose(&y, &[1, 0])?, Tensor::full(DType::I8, &[1 << 21, 1 << 20], 2.0)?);
    let rows = layout::narrow(&x, 1, 0, 1000)?;
    assert_eq!(
        reduce(Reduction::Sum, &rows, &[1], false)?,
        Tensor::full(DType::F32, &[1 << 20], 2000.0)?
    );
    Ok(())
}

#[test]
fn work_beyond_the_limits_is_refused() -> Result<()> {
    let (x, y) = (Tensor::full(DType::I32, &[1 << 40, 1], 1.0)?, ints(&[2], &[1, 2]));
    assert!(x.add(&y).unwrap_err().to_string().contains("more than 4294967296 bytes"));
    let (tight, a) = (Limits { steps: 100, ..Limits::DEFAULT }, counting(DType::F32, &[5, 5]));
    let square = || matmul::matmul(&a, &a, [false; 2], DType::F32);
    assert!(tight.apply(square).unwrap_err().to_string().contains("more than 100 steps"));
    assert!(square().is_ok());
    Ok(())
}

#[test]
fn integers_wrap_and_divide_as_asked() -> Result<()> {
    let (x, y) = (ints(&[4], &[7, -7, 7, i32::MIN]), ints(&[4], &[2, 2, -2, -1]));
    assert_eq!(x.div(&y)?, ints(&[4], &[3, -3, -3, i32::MIN]));
    assert_eq!(x.binary(Binary::FloorDiv, &y)?, ints(&[4], &[3, -4, -4, i32::MIN]));
    assert_eq!(x.binary(Binary::FloorMod, &y)?, ints(&[4], &[1, 1, -1, 0]));
    assert_eq!(x.binary(Binary::RightShift, &Tensor::scalar(99))?, ints(&[4], &[0, -1, 0, -1]));
    assert_eq!(
        Tensor::scalar(3_u8).binary(Binary::Pow, &Tensor::scalar(6_u8))?,
        Tensor::scalar(217_u8)
    );
    assert_eq!(Tensor::scalar(u64::MAX).div(&Tensor::scalar(2_u64))?, Tensor::scalar(u64::MAX / 2));
    assert_eq!(x.div(&Tensor::scalar(0)).unwrap_err().to_string(), "an integer is divided by zero");
    Ok(())
}

#[test]
fn casts_round_as_the_processor_does() -> Result<()> {
    let x = Tensor::vector(vec![257.0_f32, 259.0, -1.9, 3e9]);
    assert_eq!(x.cast(DType::BF16)?.to_floats()?[..2], [256.0, 260.0]);
    assert_eq!(x.cast_truncating(DType::BF16)?.to_floats()?[..2], [256.0, 258.0]);
    assert_eq!(x.cast(DType::I32)?, ints(&[4], &[257, 259, -1, i32::MIN]));
    assert_eq!(Tensor::scalar(0x0201_i16).bitcast(DType::U8)?, Tensor::vector(vec![1_u8, 2]));
    Ok(())
}

#[test]
fn special_functions_meet_their_definitions() -> Result<()> {
    let x = Tensor::vector(vec![-0.999_999, -0.6, 0.0, 1e-3, 0.5, 0.9]);
    assert_close(&x.unary(Unary::Erfinv)?.unary(Unary::Erf)?, &x.to_floats()?);
    assert_close(&Tensor::vector(vec![0.025, 0.5]).unary(Unary::Ndtri)?, &[-1.959_964, 0.0]);
    // Euler's constant, and that with twice the logarithm of two, less two.
    assert_close(
        &Tensor::vector(vec![1.0, -0.5]).unary(Unary::Digamma)?,
        &[-0.577_215_7, 0.036_489_97],
    );
    Ok(())
}

#[test]
fn a_table_gives_what_the_function_does() -> Result<()> {
    let few = Tensor::from_floats(DType::BF16, &[3], &[-1.5, 0.25, 3.0])?;
    let many = |x: &Tensor| layout::tile(x, &[90_000]);
    assert_eq!(many(&few)?.unary(Unary::Tanh)?, many(&few.unary(Unary::Tanh)?)?);
    Ok(())
}

#[test]
fn narrow_floats_are_summed_in_single_precision() -> Result<()> {
    let ones = Tensor::from_floats(DType::BF16, &[1024], &[1.0; 1024])?;
    let (row, ids) = (ones.reshape(&[1, 1024])?, Tensor::zeros(DType::I32, &[1024])?);
    assert_close(&reduce(Reduction::Sum, &ones, &[0], false)?, &[1024.0]);
    assert_close(&matmul::matmul(&row, &row, [false, true], DType::BF16)?, &[1024.0]);
    assert_close(&index::segments(&ones, &ids, 1, (&ones.constant(0.0)?, Binary::Add))?, &[1024.0]);
    assert_eq!(scan(Reduction::Sum, &ones, 0, Scan::default())?.to_floats()?[1023], 1024.0);
    Ok(())
}

#[test]
fn reductions_match_plain_loops() -> Result<()> {
    let shape = [5, 300, 3, 7];
    let x = drawn(1, DType::I32, &shape);
    for mask in 0..16 {
        let axes = Vec::from_iter((0..4).filter(|axis| mask >> axis & 1 != 0));
        let sums = reduce(Reduction::Sum, &x, &axes, true)?;
        let places = layout::broadcast_to(&counting(DType::I32, sums.shape()), &shape)?;
        let mut expected = vec![0; sums.len()];
        for (&place, value) in places.values::<i32>()?.iter().zip(x.values::<i32>()?.iter()) {
            expected[place as usize] += value;
        }
        assert_eq!(*sums.values::<i32>()?, expected, "{axes:?}");
    }
    Ok(())
}

#[test]
fn broadcasts_hold_across_blocks_and_threads() -> Result<()> {
    let (rows, columns) = (counting(DType::I32, &[401, 1]), counting(DType::I32, &[333]));
    assert_eq!(rows.mul(&Tensor::scalar(333))?.add(&columns)?, counting(DType::I32, &[401, 333]));
    Ok(())
}

#[test]
fn elements_move_where_they_should() -> Result<()> {
    let x = counting(DType::I32, &[2, 3]);
    let backward = [Subscript::Ellipsis, Subscript::Range(None, None, -2)];
    assert_eq!(subscript::read(&x, &backward)?, ints(&[2, 2], &[2, 0, 5, 3]));
    assert_eq!(layout::roll(&x, 1, -1)?, ints(&[2, 3], &[1, 2, 0, 4, 5, 3]));
    assert_eq!(
        pad::mirror(&x, &[[0, 0], [2, 0]], 1)?,
        ints(&[2, 5], &[2, 1, 0, 1, 2, 5, 4, 3, 4, 5])
    );
    assert_eq!(index::gather(&x, &ints(&[2], &[2, 0]), 1, 1)?, ints(&[2], &[2, 3]));
    let added = index::scatter(&x, &ints(&[2], &[1, 1]), &Tensor::scalar(10), Some(Binary::Add))?;
    assert_eq!(added, ints(&[2, 3], &[0, 1, 2, 23, 24, 25]));
    let [best, places] = search::sort(&ints(&[4], &[1, 5, 3, 5]), 3, true)?;
    assert_eq!((best, places.to_ints()?), (ints(&[3], &[5, 5, 3]), vec![1, 3, 2]));
    Ok(())
}

#[test]
fn tuned_products_match_plain_ones() -> Result<()> {
    for flags in [[false, false], [false, true], [true, false], [true, true]] {
        let flip = |[a, b]: [usize; 2], flag| if flag { [b, a] } else { [a, b] };
        let ([m, k], [l, n]) = (flip([131, 9], flags[0]), flip([9, 11], flags[1]));
        let (a, b) = (drawn(1, DType::I32, &[2, 1, m, k]), drawn(2, DType::I32, &[3, l, n]));
        let plain = matmul::matmul(&a, &b, flags, DType::I32)?;
        assert_eq!(matmul::matmul(&a, &b, flags, DType::F32)?.cast(DType::I32)?, plain);
    }
    Ok(())
}

#[test]
fn einsum_multiplies_traces_and_transposes() -> Result<()> {
    let (x, y) = (ints(&[2, 2], &[1, 2, 3, 4]), ints(&[2, 2], &[5, 6, 7, 8]));
    let both = [x, y];
    assert_eq!(einsum::einsum("ij,jk->ki", &both)?, ints(&[2, 2], &[19, 43, 22, 50]));
    assert_eq!(einsum::einsum("...j,...j->...", &both)?, ints(&[2], &[17, 53]));
    assert_eq!(einsum::einsum("ii->", &both[..1])?, Tensor::scalar(5));
    assert_eq!(einsum::einsum("ij->ii", &both[..1])?, ints(&[2, 2], &[3, 0, 0, 7]));
    Ok(())
}

fn window(strides: &[usize], dilations: &[usize], padding: Padding) -> Window {
    Window { strides: strides.into(), dilations: dilations.into(), padding }
}

#[test]
fn windows_slide_over_the_padded_image() -> Result<()> {
    let (x, same) = (counting(DType::F32, &[1, 5, 1]), window(&[2], &[1], Padding::Same));
    let filter = Tensor::from_vec(&[3, 1, 1], vec![100.0_f32, 10.0, 1.0])?;
    assert_close(&conv::convolve(&x, &filter, &same)?, &[1.0, 123.0, 340.0]);
    assert_close(&pool::mean(&x, &[3], &same)?, &[0.5, 2.0, 3.5]);
    assert_close(&pool::max(&x, &[3], &same)?, &[1.0, 3.0, 4.0]);
    let dx = pool::max_gradient(
        x.shape(),
        &pool::max_offsets(&x, &[3], &same)?,
        &filter.reshape(&[1, 3, 1])?,
    )?;
    assert_close(&dx, &[0.0, 100.0, 0.0, 10.0, 1.0]);
    Ok(())
}

/// A linear map `f` and its gradient `g` satisfy `f(x) . dy = x . g(dy)`.
#[test]
fn gradients_of_convolutions_are_their_adjoints() -> Result<()> {
    let cases: [(&[usize], &[usize], Window); 3] = [
        (&[3, 21, 20, 4], &[3, 2, 2, 6], window(&[1, 1], &[2, 1], Padding::Same)),
        (
            &[5, 9, 9, 3],
            &[2, 2, 1, 3],
            window(&[2, 3], &[1, 1], Padding::Explicit(vec![[1, 0], [2, 1]])),
        ),
        (&[1, 4, 5, 6, 2], &[2, 2, 3, 2, 5], window(&[1, 2, 1], &[1, 1, 1], Padding::Valid)),
    ];
    for (image, weights, window) in cases {
        let (x, filter) = (drawn(1, DType::F32, image), drawn(2, DType::F32, weights));
        let y = conv::convolve(&x, &filter, &window)?;
        assert_eq!(
            conv::convolve(&x.cast(DType::I32)?, &filter.cast(DType::I32)?, &window)?,
            y.cast(DType::I32)?
        );
        let dy = drawn(3, DType::F32, y.shape());
        assert_eq!(dot(&x, &conv::input_gradient(image, &filter, &dy, &window)?), dot(&y, &dy));
        assert_eq!(dot(&filter, &conv::filter_gradient(&x, weights, &dy, &window)?), dot(&y, &dy));
    }
    Ok(())
}

#[test]
fn batch_norm_standardizes_and_its_gradient_keeps_that() -> Result<()> {
    let (x, dy) = (drawn(1, DType::F32, &[2, 350, 3]), drawn(2, DType::F32, &[2, 350, 3]));
    let ([mean, variance], scale) =
        (batch_norm::moments(&x)?, Tensor::vector(vec![1.0_f32, 2.0, 3.0]));
    let normalization =
        Normalization { mean: &mean, variance: &variance, scale: &scale, epsilon: 0.0 };
    let y = normalization.apply(&x, &scale)?;
    let [new_mean, new_variance] = batch_norm::moments(&y)?;
    assert_close(&new_mean, &[1.0, 2.0, 3.0]);
    assert_close(&new_variance, &[1.0, 4.0, 9.0]);
    // Moving or stretching `x` changes nothing, so the gradient has no part in those directions.
    let [dx, _, d_offset] = normalization.gradients(&x, &dy, true)?;
    assert_close(&reduce(Reduction::Mean, &dx, &[0, 1], false)?, &[0.0; 3]);
    assert_close(&reduce(Reduction::Mean, &dx.mul(&x)?, &[0, 1], false)?, &[0.0; 3]);
    assert_eq!(d_offset, reduce(Reduction::Sum, &dy, &[0, 1], false)?);
    Ok(())
}

#[test]
fn cross_entropy_does_not_overflow() -> Result<()> {
    let logits = Tensor::from_floats(DType::F64, &[1, 2], &[1000.0, 1000.0 + 3_f64.ln()])?;
    let [loss, gradient] = nn::sparse_cross_entropy(&logits, &ints(&[1], &[0]))?;
    assert_close(&loss, &[4_f64.ln()]);
    assert_close(&gradient, &[-0.75, 0.75]);
    Ok(())
}

#[test]
fn images_are_resized_between_their_pixels() -> Result<()> {
    let x = Tensor::from_vec(&[1, 1, 2, 1], vec![0.0_f32, 12.0])?;
    assert_close(
        &resize::bilinear(&x, [1, 4], resize::Alignment::Corners)?,
        &[0.0, 4.0, 8.0, 12.0],
    );
    assert_close(&resize::bilinear(&x, [1, 4], resize::Alignment::Edges)?, &[0.0, 3.0, 9.0, 12.0]);
    assert_close(
        &resize::Blend::area(2, 3, resize::Alignment::Origin)?.apply(&x, 2)?,
        &[0.0, 6.0, 12.0],
    );
    Ok(())
}

#[test]
fn a_single_pixel_covers_any_area() -> Result<()> {
    let x = Tensor::full(DType::F32, &[1, 1, 1, 1], 5.0)?;
    assert_close(&resize::Blend::area(1, 2, resize::Alignment::Corners)?.apply(&x, 1)?, &[5.0; 2]);
    Ok(())
}

#[test]
fn only_some_complex_gradients_conjugate() -> Result<()> {
    let number = |real: f32, imag| Tensor::scalar(Complex::new(real, imag));
    let (y, dy) = (number(1.0, 1.0), number(1.0, 0.0));
    assert_eq!(gradient::tanh(&y, &dy)?.values::<Complex<f32>>()?[0], Complex::new(1.0, -2.0));
    assert_eq!(gradient::sigmoid(&y, &dy)?.values::<Complex<f32>>()?[0], Complex::new(1.0, -1.0));
    assert_eq!(gradient::sqrt(&y, &dy)?, number(0.25, 0.25));
    Ok(())
}

#[test]
fn numbers_and_tensors_are_written_as_text() -> Result<()> {
    let style = Style { notation: Notation::General, precision: 3, width: 4, flag: Some(b'+') };
    assert_eq!(text::format(&Tensor::scalar(1234.5), style)?, Tensor::string("+1.23e+03"));
    assert_eq!(text::format(&Tensor::scalar(3_i8), style)?, Tensor::string("  +3"));
    assert_eq!(text::format(&Tensor::scalar(3_u8), style)?, Tensor::string("   3"));
    assert_eq!(text::summarize(&counting(DType::I32, &[2, 3]), 1)?, b"[[0 ... 2]\n [3 ... 5]]");
    assert_eq!(text::summarize(&Tensor::string("a\n"), 1)?, b"\"a\\n\"");
    Ok(())
}

#[test]
fn linear_systems_are_solved_or_refused() -> Result<()> {
    let a = Tensor::from_vec(&[2, 2], vec![0.0, 2.0, 4.0, 6.0])?;
    assert_close(&linalg::inverse(&a)?, &[-0.75, 0.25, 0.5, 0.0]);
    assert_close(&linalg::determinant(&a)?, &[-8.0]);
    let singular = Tensor::full(DType::F32, &[2, 2], 1.0)?;
    assert_eq!(linalg::inverse(&singular).unwrap_err().to_string(), "a matrix cannot be inverted");
    Ok(())
}

#[test]
fn philox_gives_its_known_answer_from_any_place() -> Result<()> {
    let words = Philox::new(0, 0).bits(DType::U32, &[70_000])?;
    assert_eq!(words.values::<u32>()?[..4], [0x6627_E8D5, 0xE169_C58D, 0xBC57_AC4C, 0x9B00_DBD8]);
    assert_eq!(
        layout::narrow(&words, 0, 69_996, 4)?,
        Philox::new(0, 69_996 / 4).bits(DType::U32, &[4])?
    );
    Ok(())
}
