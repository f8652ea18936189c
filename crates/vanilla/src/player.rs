//! Reads any game's player record by its layout, believing nothing that is out of range.

use std::ops::RangeInclusive;

use byteorder::{ByteOrder, LE};

use crate::details::{Ammo, Player, Stack};
use crate::layout::{ArmourAt, Int, InventoryAt, KeysAt, Record};
use crate::things::{Class, Key, Weapon};

/// A value, or the words for the field that was out of range.
pub(crate) type Checked<T> = Result<T, String>;

// DeHackEd patches move the games' own limits, so these allow far more than the games do.
const POINTS: RangeInclusive<i32> = -32_768..=32_767;
const AMOUNT: RangeInclusive<i32> = -999..=999_999;

const CLASSES: [Class; 3] = [Class::Fighter, Class::Cleric, Class::Mage];
const PIG: usize = 3;
/// The armour that a fighter, a cleric, a mage and a pig have with nothing on.
const BASE_ARMOUR: [i32; 4] = [15, 10, 5, 0];
const FIXED_ONE: i32 = 1 << 16;

/// One record. `bytes` is as long as `layout` says.
pub(crate) struct Reader<'a> {
    pub layout: &'a Record,
    pub bytes: &'a [u8],
}

impl Reader<'_> {
    pub(crate) fn player(&self, number: u8) -> Checked<Player> {
        let layout = self.layout;
        let health = self.int("health", layout.health, POINTS)?;
        let state = self.int("state", layout.state, 0..=2)?;
        let (class, shape) = self.class()?;
        let (armour, armour_type) = self.armour(shape)?;
        let weapons = layout.weapons[class];
        let ready = self.index("the weapon in hand", layout.ready_weapon, weapons.len())?;
        self.flagged("a button's flag", layout.buttons, &[(); 2])?;
        Ok(Player {
            number,
            alive: state == 0,
            class: layout.class.map(|_| CLASSES[class]),
            health,
            armour,
            armour_type,
            ready_weapon: match shape {
                PIG => Weapon::Snout,
                _ => weapons[ready],
            },
            weapons: self.flagged("a weapon's flag", layout.owned_weapons, weapons)?,
            ammo: self.ammo()?,
            keys: self.keys()?,
            inventory: match &layout.inventory {
                Some(inventory) => self.inventory(inventory)?,
                None => Vec::new(),
            },
        })
    }

    pub(crate) fn play_time(&self) -> Option<u32> {
        Some(LE::read_u32(&self.bytes[self.layout.play_time?..]))
    }

    /// The player's own class and that of the moment. Both are 0 in games without classes.
    fn class(&self) -> Checked<(usize, usize)> {
        let Some((own, now)) = self.layout.class else {
            return Ok((0, 0));
        };
        let own = within("class", self.bytes[own].into(), 0..=2)?;
        Ok((own as usize, self.index("class", now, BASE_ARMOUR.len())?))
    }

    fn armour(&self, shape: usize) -> Checked<(i32, Option<u8>)> {
        match self.layout.armour {
            ArmourAt::Suit(points, kind) => Ok((
                within("armour", self.read(points), POINTS)?,
                Some(within("armour type", self.read(kind), 0..=2)? as u8),
            )),
            ArmourAt::Pieces(at) => {
                let piece = |i: usize| self.int("armour", at + 4 * i, 0..=1000 * FIXED_ONE);
                let worn: i32 = (0..4).map(piece).sum::<Checked<_>>()?;
                Ok(((BASE_ARMOUR[shape] + worn / FIXED_ONE) / 5, None))
            }
        }
    }

    fn ammo(&self) -> Checked<Vec<Ammo>> {
        let (amounts, kinds) = self.layout.ammo;
        let supply = |(i, &kind)| {
            let read = |at: usize| self.int("ammo", at + 4 * i, AMOUNT);
            Ok(Ammo {
                kind,
                amount: read(amounts)?,
                limit: self.layout.ammo_limits.map(read).transpose()?,
            })
        };
        kinds.iter().enumerate().map(supply).collect()
    }

    fn keys(&self) -> Checked<Vec<Key>> {
        match self.layout.keys {
            (KeysAt::Flags(at), keys) => self.flagged("a key's flag", at, keys),
            (KeysAt::Bits(at), keys) => {
                let bits = self.index("the set of keys", at, 1 << keys.len())?;
                let held = (0..keys.len()).filter(|bit| bits >> bit & 1 == 1);
                Ok(held.map(|bit| keys[bit]).collect())
            }
        }
    }

    fn inventory(&self, layout: &InventoryAt) -> Checked<Vec<Stack>> {
        let in_use = self.read(layout.in_use);
        let in_use = within("the inventory's size", in_use, 0..=layout.capacity)?;
        let stack = |i| {
            let at = layout.first_type + i as usize * layout.stride;
            let kind = self.int("an item's type", at, 0..=layout.last_type)? as u16;
            let mut runs = layout.named.iter();
            let named = runs.find_map(|(first, run)| run.get(kind.checked_sub(*first)? as usize));
            Ok(Stack {
                item: named.copied().unwrap_or((layout.unnamed)(kind)),
                count: self.int("an item's count", at + 4, AMOUNT)?,
            })
        };
        (0..in_use).map(stack).collect()
    }

    /// Those of `things` whose flag, in the array at `at`, is set.
    fn flagged<T: Copy>(&self, field: &str, at: usize, things: &[T]) -> Checked<Vec<T>> {
        let mut set = Vec::new();
        for (i, &thing) in things.iter().enumerate() {
            if self.int(field, at + 4 * i, 0..=1)? == 1 {
                set.push(thing);
            }
        }
        Ok(set)
    }

    fn index(&self, field: &str, at: usize, count: usize) -> Checked<usize> {
        Ok(self.int(field, at, 0..=count as i32 - 1)? as usize)
    }

    fn int(&self, field: &str, at: usize, range: RangeInclusive<i32>) -> Checked<i32> {
        within(field, self.read(Int::I32(at)), range)
    }

    fn read(&self, int: Int) -> i32 {
        match int {
            Int::I16(at) => LE::read_i16(&self.bytes[at..]).into(),
            Int::I32(at) => LE::read_i32(&self.bytes[at..]),
        }
    }
}

/// The message leaves the value out: it is a misreading, and must not be quoted as a fact.
fn within(field: &str, value: i32, range: RangeInclusive<i32>) -> Checked<i32> {
    match range.contains(&value) {
        true => Ok(value),
        false => Err(format!("{field} is out of range")),
    }
}
