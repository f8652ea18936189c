//! Spreading one long job over a few short-lived threads.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread;

/// The rest of the machine is left to the game.
pub(crate) const MOST_THREADS: usize = 4;

/// How many threads to keep busy with `len` of work, if less than `least` is not worth a thread.
pub(crate) fn threads_for(len: usize, least: usize) -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    match len / least {
        0 | 1 => 1,
        shares => shares.min(*CORES).min(MOST_THREADS),
    }
}

/// Calls `work` once with each run of `share_len` items and where it starts, all at the same time.
///
/// This thread takes the first share, and any other for which no thread can be started.
pub(crate) fn in_shares<T: Sync, R: Send>(
    items: &[T],
    share_len: usize,
    work: impl Fn(usize, &[T]) -> R + Sync,
) -> Vec<R> {
    let work = &work;
    let shares = items.chunks(share_len.max(1)).enumerate();
    let mut jobs = shares.map(|(number, share)| move || work(number * share_len, share));
    let own = jobs.next();
    thread::scope(|scope| {
        let start = |job| thread::Builder::new().spawn_scoped(scope, job).or(Err(job));
        let helpers: Vec<_> = jobs.map(start).collect();
        let others = helpers.into_iter().map(|helper| match helper {
            Ok(helper) => helper.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(job) => job(),
        });
        own.map(|job| job()).into_iter().chain(others).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_in_one_share_and_results_keep_their_order() {
        let shares = in_shares(b"abcdefg", 3, |start, share| (start, share.to_vec()));
        let expected = [(0, &b"abc"[..]), (3, b"def"), (6, b"g")];
        assert_eq!(shares, expected.map(|(start, share)| (start, share.into())));
        assert!(in_shares(b"", 0, |_, _| ()).is_empty());
    }
}
