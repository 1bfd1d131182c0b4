//! Reads XLA's notation for shardings, such as `{devices=[2,2]<=[4] last_tile_dim_replicate}`.

use super::{Sharding, ShardingKind};
use atoll_proto::Message;
use atoll_proto::xla::OpSharding;

impl Sharding {
    /// Reads an encoded `OpSharding`, or else XLA's notation, such as `{devices=[2,1]0,1}`.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let decoded = OpSharding::decode_slice(bytes).ok().and_then(Sharding::from_proto);
        decoded.or_else(|| parse(str::from_utf8(bytes).ok()?))
    }
}

fn parse(text: &str) -> Option<Sharding> {
    let mut cursor = Cursor(text);
    cursor.expect("{")?;
    let sharding = if cursor.0.trim_start().starts_with(['{', '}']) {
        let element = |cursor: &mut Cursor<'_>| cursor.expect("{").and_then(|()| cursor.leaf());
        Sharding { elements: cursor.list("}", element)?, ..Sharding::of_kind(ShardingKind::Tuple) }
    } else {
        cursor.leaf()?
    };
    cursor.0.trim().is_empty().then_some(sharding)
}

/// The text that is still to be read.
struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    /// A sharding that is no tuple, from after its opening brace.
    fn leaf(&mut self) -> Option<Sharding> {
        let mut sharding = Sharding::of_kind(ShardingKind::Tiled);
        while !self.eat("}") {
            if self.eat("devices") {
                self.expect("=")?;
                self.tiles(&mut sharding)?;
            } else if self.eat("device") {
                self.expect("=")?;
                sharding.devices.push(self.int()?);
            } else if self.eat("last_tile_dim_replicate") {
                sharding.replicates_last_dim = true;
            } else if self.eat("last_tile_dims") {
                self.expect("=")?;
                self.expect("{")?;
                sharding.last_dims = self.list("}", Self::kind)?;
            } else {
                sharding.kind = self.kind()?;
            }
        }
        normalize(sharding)
    }

    fn tiles(&mut self, sharding: &mut Sharding) -> Option<()> {
        self.expect("[")?;
        sharding.tile_dims = self.list("]", Self::int)?;
        if !self.eat("<=") {
            sharding.devices.push(self.int()?);
            while self.eat(",") {
                sharding.devices.push(self.int()?);
            }
            return Some(());
        }
        self.expect("[")?;
        sharding.iota_dims = self.list("]", Self::int)?;
        sharding.iota_order = if sharding.iota_dims.len() == 1 {
            vec![0]
        } else {
            self.expect("T")?;
            self.expect("(")?;
            self.list(")", Self::int)?
        };
        Some(())
    }

    fn kind(&mut self) -> Option<ShardingKind> {
        let kinds = [
            ("replicated", ShardingKind::Replicated),
            ("maximal", ShardingKind::Maximal),
            ("manual", ShardingKind::Manual),
            ("unknown", ShardingKind::Unknown),
            ("unreduced", ShardingKind::Unreduced),
        ];
        kinds.into_iter().find(|(word, _)| self.eat(word)).map(|(_, kind)| kind)
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn int(&mut self) -> Option<i64> {
        let text = self.0.trim_start();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits.parse().ok()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }
}

/// Checks that the parts of `sharding` fit its kind, and puts it in its simplest form.
fn normalize(mut sharding: Sharding) -> Option<Sharding> {
    match sharding.kind {
        ShardingKind::Tiled => {}
        ShardingKind::Maximal if sharding.devices.len() == 1 => {
            return Some(Sharding {
                tile_dims: Vec::new(),
                ..Sharding::maximal(sharding.devices[0])
            });
        }
        ShardingKind::Maximal => return None,
        kind => return sharding.devices.is_empty().then(|| Sharding::of_kind(kind)),
    }
    let count = sharding.tile_devices()?.len();
    if count < 2 || sharding.tile_dims.is_empty() {
        return None;
    }
    if sharding.last_dims == [ShardingKind::Replicated] {
        (sharding.last_dims, sharding.replicates_last_dim) = (Vec::new(), true);
    }
    if sharding.replicates_last_dim {
        let copies = *sharding.tile_dims.last()? as usize;
        if copies == count {
            return Some(Sharding::replicated());
        } else if copies == 1 {
            sharding.tile_dims.pop();
            sharding.replicates_last_dim = false;
        } else {
            for holders in sharding.devices.chunks_mut(copies) {
                holders.sort_unstable();
            }
        }
    }
    simplify_iota(&mut sharding);
    Some(sharding)
}

/// Drops the iota's dimensions of size 1, and merges neighbours that stay together.
fn simplify_iota(sharding: &mut Sharding) {
    let Sharding { iota_dims: dims, iota_order: order, .. } = sharding;
    let mut place = 0;
    while place < order.len() {
        let axis = order[place];
        let size = dims[axis as usize];
        let follows = place > 0 && order[place - 1] + 1 == axis;
        if size != 1 && !follows {
            place += 1;
            continue;
        }
        if follows {
            dims[axis as usize - 1] *= size;
        }
        dims.remove(axis as usize);
        order.remove(place);
        for other in order.iter_mut().filter(|other| **other > axis) {
            *other -= 1;
        }
        place = 0;
    }
}
