//! The note that a commit finished. It tells a save that was damaged later from one cut short.

use super::files::read_exactly;
use super::folder::Folder;
use super::lineage::RecordId;
use super::names::SEAL;
use super::summary::read_order;
use super::wire::{Fields, Put, damaged, with_checksum};
use super::{Files, Record};
use crate::Result;
use crate::disk::Access;

const MAGIC: [u8; 8] = *b"hubseal\x1a";
const SEAL_BYTES: usize = 44;

#[derive(Clone, Copy)]
pub(super) struct Seal {
    pub record: RecordId,
    /// Ranks the slot in a listing even when its record is lost.
    pub order: u64,
    /// Only to name the file in an error.
    pub player: u32,
    /// While the folder still matches this, a listing knows that no level is missing.
    pub level_digest: u32,
}

impl Seal {
    pub fn read(files: &Files, folder: &Folder) -> Result<Option<Self>> {
        let Some(found) = &folder.seal else {
            return Ok(None);
        };
        let path = folder.path(found);
        let read = || {
            let bytes = read_exactly(&mut files.read_from(&path, 0)?, SEAL_BYTES)?;
            let mut fields = Fields::checked(&bytes, "seal")?;
            if fields.take(MAGIC.len())? != MAGIC {
                return Err(damaged("the file is not a seal"));
            }
            Ok(Self {
                record: RecordId::read(&mut fields)?,
                order: read_order(&mut fields)?,
                player: fields.u32()?,
                level_digest: fields.u32()?,
            })
        };
        read().map(Some).map_err(|error| error.in_file(&path))
    }

    /// Seals a record that is already durable. Not synced: a lost seal loses no save.
    pub fn write(files: &Files, folder: &mut Folder, record: &Record) -> Result<()> {
        let mut bytes = MAGIC.to_vec();
        record.id().write(&mut bytes);
        bytes.put_u64(record.summary().order);
        bytes.put_u32(record.player);
        bytes.put_u32(folder.level_digest());
        let (name, access) = match &folder.seal {
            Some(found) => (found.name.clone(), Access::Write),
            None => (SEAL.into(), Access::Create),
        };
        files.write(&folder.dir.join(&name), access, &with_checksum(bytes))?;
        folder.seal = Some(folder.look_at(files, name)?);
        Ok(())
    }
}
