//! Hash tables whose entries are numbers that the caller picks. Many entries may share a key, and
//! any one can be taken out in constant time.

pub(super) const NONE: u32 = u32::MAX;

/// Which of `count` buckets, a power of two, a key falls in.
#[inline(always)]
pub(super) fn bucket(key: i64, count: usize) -> usize {
    let product = u128::from(key as u64) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u64 ^ product as u64) as usize & (count - 1)
}

#[derive(Clone, Copy)]
struct Link {
    key: i64,
    /// `NONE` while the entry is in no table.
    table: u32,
    previous: u32,
    next: u32,
}

#[derive(Clone)]
struct Table {
    heads: Vec<u32>,
    count: usize,
}

pub(super) struct Chains {
    tables: Vec<Table>,
    links: Vec<Link>,
}

impl Chains {
    pub fn new(tables: usize) -> Self {
        Self {
            tables: vec![Table { heads: vec![NONE; 1024], count: 0 }; tables],
            links: Vec::new(),
        }
    }

    /// Lets entries be numbered up to `count`.
    pub fn reserve(&mut self, count: usize) {
        self.links.resize(count, Link { key: 0, table: NONE, previous: NONE, next: NONE });
    }

    #[inline(always)]
    pub fn insert(&mut self, table: u32, entry: u32, key: i64) {
        let Table { heads, count } = &mut self.tables[table as usize];
        *count += 1;
        if *count * 2 > heads.len() {
            grow(heads, &mut self.links);
        }
        link(heads, &mut self.links, entry, Link { key, table, previous: NONE, next: NONE });
    }

    /// Does nothing to an entry that is in no table.
    #[inline(always)]
    pub fn remove(&mut self, entry: u32) {
        let links = &mut self.links[..];
        let link = &mut links[entry as usize];
        let table = std::mem::replace(&mut link.table, NONE);
        let Link { key, previous, next, .. } = *link;
        let Some(Table { heads, count }) = self.tables.get_mut(table as usize) else { return };
        *count -= 1;
        match links.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => {
                let index = bucket(key, heads.len());
                heads[index] = next;
            }
        }
        if let Some(next) = links.get_mut(next as usize) {
            next.previous = previous;
        }
    }

    /// Replaces the table beside each key by an entry that is likely to have the key. It has no
    /// branch on what it loads. There must be at least one entry.
    pub fn guess_entries(&self, keys: &mut [(i64, u32)]) {
        let last = self.links.len() as u32 - 1;
        for (key, table) in &mut *keys {
            let heads = &self.tables[*table as usize].heads;
            *table = heads[bucket(*key, heads.len())].min(last);
        }
        for _ in 0..2 {
            for (key, entry) in &mut *keys {
                let link = &self.links[*entry as usize];
                *entry =
                    std::hint::select_unpredictable(link.key == *key, *entry, link.next.min(last));
            }
        }
    }

    /// Of all the entries that are in a table.
    pub fn keys(&self) -> impl Iterator<Item = i64> {
        self.links.iter().filter(|link| link.table != NONE).map(|link| link.key)
    }

    /// The entries with this key, in no useful order.
    #[inline(always)]
    pub fn find(&self, table: usize, key: i64) -> impl Iterator<Item = u32> {
        let heads = &self.tables[table].heads;
        let mut next = heads[bucket(key, heads.len())];
        std::iter::from_fn(move || {
            loop {
                let (entry, link) = (next, self.links.get(next as usize)?);
                next = link.next;
                if link.key == key {
                    return Some(entry);
                }
            }
        })
    }
}

#[inline(always)]
fn link(heads: &mut [u32], links: &mut [Link], entry: u32, link: Link) {
    let next = std::mem::replace(&mut heads[bucket(link.key, heads.len())], entry);
    links[entry as usize] = Link { previous: NONE, next, ..link };
    if let Some(next) = links.get_mut(next as usize) {
        next.previous = entry;
    }
}

#[cold]
fn grow(heads: &mut Vec<u32>, links: &mut [Link]) {
    let larger = vec![NONE; heads.len() * 2];
    for mut entry in std::mem::replace(heads, larger) {
        while let Some(&old) = links.get(entry as usize) {
            link(heads, links, entry, old);
            entry = old.next;
        }
    }
}
