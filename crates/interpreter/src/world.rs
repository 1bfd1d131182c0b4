//! All that comes from outside a program. Two programs that are compared share it.

use crate::array::{Array, LARGE};
use crate::draw::{Spread, draw};
use crate::key::Key;
use crate::memory::Memory;
use crate::options::{Arrays, Options};
use crate::rounding::{Digest, Likeness, Twins, compare_all};
use crate::value::Contents;
use atoll_dialect_tf::kernel::to_dtype;
use atoll_ir_core::Type;
use atoll_ir_core::collections::{HashMap, HashSet};
use atoll_kernels::{DType, Error, Result, Tensor, layout};

/// How one set of inputs is made up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Recipe {
    pub(crate) seed: u64,
    /// An index into [`GUESSES`].
    pub(crate) guess: usize,
    /// Whether variables may be negative. That is wrong for variances, but tests more of the rest.
    pub(crate) is_signed: bool,
    /// Whether large tensors are sampled.
    pub(crate) is_sampled: bool,
    /// Whether that goes for the inputs and the weights that are given, too.
    pub(crate) samples_given: bool,
    /// Whether all random ops of one kind and shape give the same numbers.
    pub(crate) has_one_stream: bool,
}

/// What may be valid where a program does not say.
pub(crate) struct Guess {
    indices: (i64, i64),
    counts: (i64, i64),
    unknown_size: usize,
    unknown_rank: usize,
}

/// Each is tried if the program fails on the one before.
pub(crate) const GUESSES: [Guess; 5] = [
    Guess { indices: (0, 4), counts: (1, 4), unknown_size: 4, unknown_rank: 0 },
    Guess { indices: (0, 2), counts: (1, 2), unknown_size: 8, unknown_rank: 2 },
    Guess { indices: (1, 2), counts: (1, 2), unknown_size: 2, unknown_rank: 1 },
    Guess { indices: (0, 1), counts: (0, 1), unknown_size: 1, unknown_rank: 0 },
    Guess { indices: (0, 2), counts: (2, 3), unknown_size: 32, unknown_rank: 4 },
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Input,
    Variable,
}

#[derive(Default)]
pub(crate) struct World {
    pub(crate) recipe: Recipe,
    given: Arrays,
    /// The components of iterators and queues that have been asked for.
    components: HashSet<String>,
    /// Every argument and variable that has been asked for.
    known: HashMap<String, Array>,
    /// The questions that stand-ins have asked, and the seed of each answer.
    answers: Twins<(Contents, Key)>,
    /// The numbers that each random op has drawn from, by its identity.
    pub(crate) streams: HashMap<Key, (u64, u128)>,
    /// Whether a size or an integer was made up, so that another guess might do better.
    pub(crate) has_guessed: bool,
    /// Whether any tensor has been sampled.
    pub(crate) has_samples: bool,
    /// The variables that an op has declared to be packed.
    pub(crate) packed: HashSet<String>,
    /// What the samples stand for, in a run that is to find that out.
    pub(crate) memory: Option<Memory>,
}

impl World {
    pub(crate) fn new(options: &Options, recipe: Recipe) -> World {
        let mut given = options.weights.clone();
        given.extend(options.inputs.clone());
        World { recipe, given, ..World::default() }
    }

    /// The argument or the variable called `name`, which has the type `ty`.
    pub(crate) fn array(&mut self, name: &str, ty: Option<Type>, role: Role) -> Result<Array> {
        if let Some(known) = self.known.get(name) {
            return Ok(known.clone());
        }
        let array = match (self.given.get(name), ty) {
            (Some(given), _) => self.sample_given(conform(name, given, ty)?)?,
            (None, Some(ty)) => self.make_up(Key::of(name), ty, role)?,
            (None, None) => {
                return Err(Error::new(format!(
                    "needs a value for `{name}`, whose type is not known"
                )));
            }
        };
        self.known.insert(name.to_owned(), array.clone());
        Ok(array)
    }

    /// Makes `alias` start with the value of `name`, unless it has one.
    pub(crate) fn mirror(&mut self, name: &str, alias: &str) {
        if let Some(array) = self.known.get(name).cloned()
            && !self.has(alias)
        {
            self.known.insert(alias.to_owned(), array);
        }
    }

    /// Makes `name` start with `value`, unless it has one.
    pub(crate) fn suggest(&mut self, name: &str, value: Tensor) {
        if !self.has(name) {
            self.known.insert(name.to_owned(), value.into());
        }
    }

    /// The value that is given for `name`.
    pub(crate) fn given(&self, name: &str) -> Option<&Tensor> {
        self.given.get(name)
    }

    /// What `name` held before the run, if anything has asked.
    pub(crate) fn known(&self, name: &str) -> Option<&Array> {
        self.known.get(name)
    }

    /// Whether `name` is given or has been drawn.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.known.contains_key(name) || self.given.contains_key(name)
    }

    /// How many elements are given for the iterator or the queue called `name`.
    pub(crate) fn given_elements(&self, name: &str) -> Option<usize> {
        self.given.get(&format!("{name}/0"))?.shape().first().copied()
    }

    /// The element at `index` of the iterator or the queue called `name`.
    pub(crate) fn element(
        &mut self,
        name: &str,
        index: usize,
        types: &[Type],
    ) -> Result<Vec<Array>> {
        let mut components = Vec::with_capacity(types.len());
        for (component, &ty) in types.iter().enumerate() {
            let name = format!("{name}/{component}");
            self.components.insert(name.clone());
            let Some(rows) = self.given.get(&name) else {
                components.push(self.make_up(Key::of(name).with(index as u64), ty, Role::Input)?);
                continue;
            };
            let Some((_, shape)) = rows.shape().split_first().filter(|(rows, _)| index < **rows)
            else {
                return Err(Error::new(format!("needs more than the {index} row(s) of `{name}`")));
            };
            let begin = [&[index], &vec![0; shape.len()][..]].concat();
            let row = layout::slice(rows, &begin, &[&[1], shape].concat())?.reshape(shape)?;
            components.push(conform(&name, &row, Some(ty))?.into());
        }
        Ok(components)
    }

    /// The names of the arrays that something has asked for.
    pub(crate) fn asked(&self) -> impl Iterator<Item = &str> {
        self.known.keys().chain(&self.components).map(String::as_str)
    }

    /// A seed that is a function of `label` and `inputs`. Inputs that differ only by rounding get
    /// the same, so a stand-in neither hides a real difference nor blows up a harmless one.
    pub(crate) fn ask(&mut self, label: Key, inputs: Contents) -> Result<Key> {
        let digest = Digest::of(label, &inputs)?;
        // The inputs would count as alive if they were kept.
        if self.memory.is_some() {
            return Ok(digest.exact);
        }
        if let Some((_, seed)) = self.answers.identical(digest).next() {
            return Ok(*seed);
        }
        let mut seed = digest.exact.with(self.recipe.seed);
        for (earlier, answer) in self.answers.near(digest) {
            if compare_all(earlier, &inputs)?.0 <= Likeness::WithinRounding {
                seed = *answer;
                break;
            }
        }
        self.answers.insert(digest, (inputs, seed));
        Ok(seed)
    }

    /// What a stand-in returns for the answer `seed`. It is valid as an index and as a variance.
    pub(crate) fn answer(&self, seed: Key, dtype: DType, shape: &[usize]) -> Result<Array> {
        let spread = Spread { floats: (0.1, 1.0), ints: (0, 2) };
        draw(seed, dtype, shape, spread, self.recipe.is_sampled)
    }

    /// The shape of `ty`, with a guess for what it leaves open.
    pub(crate) fn shape(&mut self, ty: Type) -> Vec<usize> {
        let Guess { unknown_size, unknown_rank, .. } = GUESSES[self.recipe.guess];
        self.has_guessed |= ty.static_shape().is_none();
        match ty.shape() {
            Some(sizes) => {
                sizes.iter().map(|&size| size.try_into().unwrap_or(unknown_size)).collect()
            }
            None => vec![unknown_size; unknown_rank],
        }
    }

    fn sample_given(&mut self, tensor: Tensor) -> Result<Array> {
        let array = Array::from(tensor);
        if !(self.recipe.is_sampled && self.recipe.samples_given) || array.len() <= LARGE {
            return Ok(array);
        }
        self.has_samples = true;
        // A rehearsal only measures sizes. In a check, each element must have a share.
        if self.memory.is_some() {
            return array.thinned();
        }
        Ok(Array::sample(array.shape(), array.lanes()?))
    }

    fn make_up(&mut self, key: Key, ty: Type, role: Role) -> Result<Array> {
        let dtype = to_dtype(ty).ok_or_else(|| Error::new(format!("cannot make up a {ty}")))?;
        let (shape, guess) = (self.shape(ty), &GUESSES[self.recipe.guess]);
        self.has_guessed |= dtype.is_int();
        // Weights are scaled so that a layer keeps the size of its input.
        let fan_in = crate::array::element_count(&shape[..shape.len().saturating_sub(1)]);
        let scale = 1.0 / (fan_in.max(1) as f64).sqrt();
        let floats = match role {
            Role::Input => (-2.0, 2.0),
            Role::Variable if self.recipe.is_signed => (-scale, scale),
            Role::Variable => (scale / 20.0, scale),
        };
        let ints = if shape.is_empty() { guess.counts } else { guess.indices };
        let key = key.with(self.recipe.seed);
        let array = draw(key, dtype, &shape, Spread { floats, ints }, self.recipe.is_sampled)?;
        self.has_samples |= array.is_sample();
        Ok(array)
    }
}

/// `given` as a `ty`. NumPy makes wider numbers than programs use, so those are converted.
fn conform(name: &str, given: &Tensor, ty: Option<Type>) -> Result<Tensor> {
    let Some((ty, dtype)) = ty.and_then(|ty| Some((ty, to_dtype(ty)?))) else {
        return Ok(given.clone());
    };
    let (own, shape) = (given.dtype(), given.shape());
    let unfit =
        || Error::new(format!("needs `{name}` to be a {ty}, but it is {own} of shape {shape:?}"));
    let fits = |(&wanted, &size): (&i64, &usize)| wanted < 0 || wanted as usize == size;
    if ty
        .shape()
        .is_some_and(|sizes| sizes.len() != shape.len() || !sizes.iter().zip(shape).all(fits))
    {
        return Err(unfit());
    }
    if own == dtype {
        return Ok(given.clone());
    }
    let converted = given.cast(dtype).map_err(|_| unfit())?;
    let only_rounds = dtype.is_complex() || dtype.is_float() && !own.is_complex();
    if only_rounds || converted.cast(own)? == *given { Ok(converted) } else { Err(unfit()) }
}
