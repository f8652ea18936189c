//! SQLite and redb, each with one flush a commit.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use redb::{ReadableDatabase, ReadableTable, TableDefinition};

use super::rows::Table;

pub struct Sqlite(rusqlite::Connection);

impl Sqlite {
    pub fn open(dir: &Path) -> Result<Sqlite> {
        let connection = rusqlite::Connection::open(dir.join("slot.sqlite"))?;
        // Large pages mean fewer writes for a blob, and an exclusive lock spares the WAL its
        // shared memory.
        connection.execute_batch(
            "PRAGMA page_size = 32768;
             PRAGMA locking_mode = EXCLUSIVE;
             PRAGMA journal_mode = WAL;
             PRAGMA synchronous = FULL;
             PRAGMA cache_size = -32768;
             CREATE TABLE IF NOT EXISTS entries (name TEXT PRIMARY KEY, bytes BLOB NOT NULL);",
        )?;
        Ok(Sqlite(connection))
    }
}

impl Table for Sqlite {
    fn write(&mut self, rows: &[(&str, &[u8])]) -> Result<()> {
        let upsert = "INSERT INTO entries VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bytes = ?2";
        let transaction = self.0.transaction()?;
        for &row in rows {
            transaction.prepare_cached(upsert)?.execute(row)?;
        }
        Ok(transaction.commit()?)
    }

    fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut select = self
            .0
            .prepare_cached("SELECT bytes FROM entries WHERE name = ?1")?;
        Ok(select.query_row([name], |row| row.get(0))?)
    }

    fn read_all(&mut self) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut select = self.0.prepare("SELECT name, bytes FROM entries")?;
        let rows = select.query_map([], |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn clear(&mut self) -> Result<()> {
        Ok(self.0.execute_batch("DELETE FROM entries")?)
    }
}

const ENTRIES: TableDefinition<&str, &[u8]> = TableDefinition::new("entries");

pub struct Redb(redb::Database);

impl Redb {
    pub fn open(dir: &Path) -> Result<Redb> {
        Ok(Redb(redb::Database::create(dir.join("slot.redb"))?))
    }
}

impl Table for Redb {
    fn write(&mut self, rows: &[(&str, &[u8])]) -> Result<()> {
        let transaction = self.0.begin_write()?;
        let mut table = transaction.open_table(ENTRIES)?;
        for (name, bytes) in rows {
            table.insert(name, bytes)?;
        }
        drop(table);
        Ok(transaction.commit()?)
    }

    fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let table = self.0.begin_read()?.open_table(ENTRIES)?;
        let row = table.get(name)?.with_context(|| format!("no {name}"))?;
        Ok(row.value().into())
    }

    fn read_all(&mut self) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut rows = BTreeMap::new();
        for row in self.0.begin_read()?.open_table(ENTRIES)?.iter()? {
            let (name, bytes) = row?;
            rows.insert(name.value().into(), bytes.value().into());
        }
        Ok(rows)
    }

    fn clear(&mut self) -> Result<()> {
        let transaction = self.0.begin_write()?;
        transaction.delete_table(ENTRIES)?;
        Ok(transaction.commit()?)
    }
}
