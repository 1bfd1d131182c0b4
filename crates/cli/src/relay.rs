//! Lets one thread make text while another writes it.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::{self, Scope};

/// How many pieces may wait to be written. Arguments are printed faster than they are written and
/// ops slower, so this is enough for the one to make up for the other.
const BACKLOG: usize = 48;
/// As much as a main thread has, which the limit on nesting is set for.
const STACK: usize = 8 << 20;

/// Hands what `make` writes to a thread that writes it to `sink`.
pub fn write_on_thread(
    sink: &mut (dyn Write + Send),
    make: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let relayed = thread::scope(|scope| {
        let ((full, pieces), (written, spare)) = (sync_channel::<Vec<u8>>(BACKLOG), channel());
        let sink = &mut *sink;
        let write = move || {
            pieces.into_iter().try_for_each(|piece| {
                sink.write_all(&piece)?;
                // After the last piece, nobody wants the room.
                written.send(piece).ok();
                Ok(())
            })
        };
        let writer = thread::Builder::new().spawn_scoped(scope, write).ok()?;
        let made = make(&mut Relay { full, spare });
        Some(writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(made))
    });
    relayed.unwrap_or_else(|| make(sink))
}

/// Starts `work` on a thread. The result waits for it, or does the work if no thread was to be had.
pub fn beside<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl Fn() -> T + Copy + Send + 's,
) -> impl FnOnce() -> T {
    let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
    move || match thread {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    }
}

struct Relay {
    full: SyncSender<Vec<u8>>,
    /// Pieces that have been written. Their memory is in the cache, and costs no page fault.
    spare: Receiver<Vec<u8>>,
}

impl Write for Relay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut piece = self.spare.try_recv().unwrap_or_default();
        piece.clear();
        piece.extend_from_slice(bytes);
        self.full.send(piece).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(sink: &mut dyn Write) -> io::Result<()> {
        (0..=255).try_for_each(|n| sink.write_all(&vec![n; usize::from(n % 7)]))
    }

    #[test]
    fn pieces_arrive_in_order() {
        let (mut direct, mut relayed) = (Vec::new(), Vec::new());
        count(&mut direct).unwrap();
        write_on_thread(&mut relayed, &count).unwrap();
        assert_eq!(direct, relayed);
    }

    #[test]
    fn the_error_of_the_sink_is_the_one_reported() {
        let error = write_on_thread(&mut &mut [0; 20][..], &count).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::WriteZero);
    }
}
