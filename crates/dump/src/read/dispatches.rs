//! From a wave's slot in the ring to the packet that launched it.

use std::collections::HashMap;

use super::Memory;
use crate::format::{Packet, QueueEntry};
use crate::{Damage, Dispatch, Process};

/// Fills in the process's dispatches, and each wave's packet.
pub(super) fn resolve(process: &mut Process, expects_host_memory: bool) {
    let Process { memory, queues, waves, dispatches, damage, .. } = process;
    let mut resolver = Resolver { memory, dispatches, damage, expects_host_memory };
    let mut known = HashMap::new();
    let mut previous = None;
    for wave in waves {
        let (Some(queue), Some(launch)) = (wave.queue, wave.launch) else { continue };
        let entry = &queues[queue as usize].entry;
        if entry.kind != QueueEntry::AQL {
            continue;
        }
        let key = (queue, launch.packet_slot);
        let found = match previous {
            Some((same, found)) if same == key => found,
            _ => *known.entry(key).or_insert_with(|| resolver.find(key, entry, wave.address)),
        };
        (wave.packet_id, wave.dispatch) = found;
        previous = Some((key, found));
    }
}

struct Resolver<'a> {
    memory: &'a Memory,
    dispatches: &'a mut Vec<Dispatch>,
    damage: &'a mut Vec<Damage>,
    expects_host_memory: bool,
}

impl Resolver<'_> {
    /// The packet's id and the dispatch's index, as far as the dump has them.
    fn find(
        &mut self,
        (queue, slot): (u32, u32),
        entry: &QueueEntry,
        record: u64,
    ) -> (Option<u64>, Option<u32>) {
        let ids = [entry.read_pointer, entry.write_pointer].map(|at| self.memory.get::<u64>(at));
        let [Some(read), Some(write)] = ids else {
            self.missing(entry, entry.read_pointer, "the read and write pointers are");
            return (None, None);
        };
        let Some(packet_id) = packet_id(slot, entry.slots(), read..write) else {
            let why = format!("the wave names ring slot {slot}, which has no unfinished packet");
            self.report(entry, record, &why);
            return (None, None);
        };
        let address = entry.packet(slot);
        let Some(packet) = self.memory.get::<Packet>(address) else {
            self.missing(entry, address, &format!("packet {packet_id:#x} is"));
            return (Some(packet_id), None);
        };
        let is_dispatch = matches!(packet.kind, Packet::DISPATCH | Packet::INVALID);
        if !is_dispatch || packet.kernel_descriptor == 0 {
            self.report(entry, address, &format!("packet {packet_id:#x} is not a kernel dispatch"));
            return (Some(packet_id), None);
        }
        let descriptor = self.memory.get(packet.kernel_descriptor);
        if descriptor.is_none() {
            let what = format!("the kernel descriptor of packet {packet_id:#x} is");
            self.missing(entry, packet.kernel_descriptor, &what);
        }
        self.dispatches.push(Dispatch { queue, packet_id, address, packet, descriptor });
        (Some(packet_id), Some(self.dispatches.len() as u32 - 1))
    }

    fn missing(&mut self, entry: &QueueEntry, address: u64, what: &str) {
        if self.expects_host_memory {
            self.report(entry, address, &format!("{what} not in the dump"));
        }
    }

    fn report(&mut self, entry: &QueueEntry, address: u64, what: &str) {
        let damage = self.memory.damage(address, format!("queue {}: {what}", entry.id));
        if self.damage.last() != Some(&damage) {
            self.damage.push(damage);
        }
    }
}

/// The id among the `unfinished` ones that lies in `slot` of a ring of `slots` packets.
fn packet_id(slot: u32, slots: u32, unfinished: std::ops::Range<u64>) -> Option<u64> {
    if slot >= slots {
        return None;
    }
    let (slot, slots) = (u64::from(slot), u64::from(slots));
    let ahead = (slot + slots - unfinished.start % slots) % slots;
    unfinished.start.checked_add(ahead).filter(|id| unfinished.contains(id))
}

#[cfg(test)]
mod tests {
    use super::packet_id;

    #[test]
    fn ids_wrap_round_the_ring() {
        assert_eq!(packet_id(63, 64, 62..66), Some(63));
        assert_eq!(packet_id(1, 64, 62..66), Some(65));
        assert_eq!(packet_id(2, 64, 62..66), None);
        assert_eq!(packet_id(64, 64, 0..100), None);
        assert_eq!(packet_id(0, 0, 0..100), None);
    }
}
