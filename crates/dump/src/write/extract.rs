//! A small core with only what a report on some waves needs.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use cwsr_arch::{Family, Spec};

use super::CoreImage;
use super::area::StackBuilder;
use super::extras::{self, Extras};
use crate::area::{Area, Slice};
use crate::code::{Origin, Program};
use crate::format::{DebugRoot, Header, KernelDescriptor, Link, PAGE, Packet, QueueDescriptor};
use crate::{Error, Process, Record, Wave, Words, limits};

/// A core with the workgroups of the `chosen` waves of `program`. With `redact`, their general
/// registers, LDS and kernel arguments are zero.
///
/// Nothing is copied but what is named here, so no stale or neighbouring bytes get out.
pub fn extract<'a>(
    program: &'a Program,
    chosen: impl Iterator<Item = &'a Wave>,
    redact: bool,
) -> Result<CoreImage<'a>, Error> {
    let process = program.process;
    let Some(runtime) = process.runtime else {
        return Err(Error::unsuitable(process.name(), "only a core can be extracted from"));
    };
    let workgroups: HashSet<_> = chosen.map(Wave::workgroup_key).collect();
    let waves: Vec<_> =
        process.waves.iter().filter(|wave| workgroups.contains(&wave.workgroup_key())).collect();

    let mut extract = Extract { program, process, redact, image: CoreImage::default() };
    let devices: Vec<_> = process.devices.iter().map(|device| device.entry).collect();
    let mut queues: Vec<_> = process.queues.iter().map(|queue| queue.entry).collect();
    for area in &process.areas {
        let entry = &mut queues[area.queue.unwrap_or_default() as usize];
        entry.stride = area.geometry.stride;
        extract.copy_record::<QueueDescriptor>(entry.descriptor());
        extract.copy_record::<u64>(entry.write_pointer);
        extract.area(area, &waves);
    }
    extract.image.add_state(process.kfd_version, runtime, &devices, &queues);
    extract.object_list(runtime.r_debug);
    let mut addresses = extract.dispatches(&waves);
    addresses.extend(waves.iter().map(|wave| wave.site()));
    extract.code(&addresses, &waves);
    Ok(extract.image)
}

struct Extract<'a> {
    program: &'a Program<'a>,
    process: &'a Process,
    redact: bool,
    image: CoreImage<'a>,
}

impl<'a> Extract<'a> {
    /// Copies as much from the start of `range` as the dump has.
    fn copy(&mut self, range: Range<u64>) {
        let mut address = range.start;
        for piece in self.process.memory.pieces(address, range.end - range.start) {
            self.image.add(address, piece);
            address += piece.len() as u64;
        }
    }

    fn copy_record<T>(&mut self, address: u64) {
        self.copy(address..address.saturating_add(size_of::<T>() as u64));
    }

    fn add_user_data(&mut self, address: u64, bytes: Cow<'a, [u8]>) {
        let len = bytes.len();
        match self.redact {
            true => self.image.add_later(address, len as u64, move || vec![0; len].into()),
            false => self.image.add(address, bytes),
        }
    }

    fn area(&mut self, area: &Area, waves: &[&'a Wave]) {
        for (xcc, slice) in (0..).zip(&area.slices) {
            let start = waves.partition_point(|wave| (wave.queue, wave.xcc) < (area.queue, xcc));
            let end = waves.partition_point(|wave| (wave.queue, wave.xcc) <= (area.queue, xcc));
            let empty = Header::default().filled(PAGE, 0, 0);
            let debug_offset = area.geometry.debug_offset(xcc) as u32;
            let header = Header { debug_offset, ..slice.header.unwrap_or(empty) };
            self.slice(Spec::of(Family::of(area.target)), slice, header, &waves[start..end]);
        }
    }

    /// The records close up toward the stack, so with all waves chosen none of them moves.
    fn slice(&mut self, spec: &'static Spec, slice: &Slice, header: Header, waves: &[&'a Wave]) {
        let old = self.process.memory.read(slice.stack_address, header.control_stack_size.into());
        let old: Vec<_> = Words::new(&old.unwrap_or_default()).iter().collect();
        let mut stack = StackBuilder::new(spec, &old);
        let mut depths = Vec::new();
        if let Some(format) = &spec.area.stack {
            for group in waves.chunk_by(|a, b| a.group_word == b.group_word) {
                for (index, wave) in group.iter().enumerate() {
                    let (first, last) = (index == 0, index + 1 == group.len());
                    let word = format.wave_word(old[wave.wave_word as usize], first, last);
                    let state = &old[wave.state_word as usize..][..format.state_words];
                    depths.push((stack.push(state, word, wave.shape, first), first));
                }
            }
        }
        let header = stack.fill(header, header.boundary());
        self.image.add_record(slice.address, &header);
        let stack_address = slice.address + u64::from(header.control_stack_offset);
        self.image.add(stack_address, stack.bytes().to_vec());
        let top = slice.address + u64::from(header.wave_state_offset);
        for (wave, (depth, first)) in waves.iter().zip(depths) {
            self.record(wave, top - u64::from(depth), first);
        }
    }

    fn record(&mut self, wave: &'a Wave, address: u64, first: bool) {
        let (process, redact, layout) = (self.process, self.redact, wave.layout());
        self.image.add_later(address, layout.lds.into(), move || {
            let record = process.record(wave);
            if redact { redacted(wave, &record) } else { record.bytes().to_vec() }.into()
        });
        // LDS that the dump has lost stays lost.
        if let Some(lds) = process.lds(wave).filter(|_| first) {
            self.add_user_data(address + u64::from(layout.lds), lds);
        }
        let gap = vec![0; wave.spec().area.record_gap as usize];
        self.image.add(address + u64::from(layout.size(first)), gap);
    }

    fn object_list(&mut self, root: u64) {
        self.copy_record::<DebugRoot>(root);
        let memory = &self.process.memory;
        for entry in &self.process.loaded {
            self.copy_record::<Link>(entry.link);
            if let Some(link) = memory.get::<Link>(entry.link)
                && let Some(uri) = memory.c_string(link.uri, limits::URI_BYTES)
            {
                self.copy(link.uri..link.uri + uri.len() as u64 + 1);
            }
        }
    }

    /// Copies the packets and arguments of `waves`, and returns where their descriptors are.
    fn dispatches(&mut self, waves: &[&Wave]) -> Vec<u64> {
        let used: HashSet<_> = waves.iter().filter_map(|wave| wave.dispatch).collect();
        let mut descriptors = Vec::new();
        for (_, dispatch) in (0..).zip(&self.process.dispatches).filter(|(n, _)| used.contains(n)) {
            self.copy_record::<Packet>(dispatch.address);
            self.copy_record::<KernelDescriptor>(dispatch.packet.kernel_descriptor);
            descriptors.push(dispatch.packet.kernel_descriptor);
            if let Some(bytes) = self.program.arguments(dispatch).bytes {
                self.add_user_data(dispatch.packet.kernarg, bytes);
            }
        }
        descriptors
    }

    /// Copies the code objects that have one of `addresses`, with their files.
    fn code(&mut self, addresses: &[u64], waves: &[&Wave]) {
        let program = self.program;
        let used = addresses.iter().filter_map(|&address| program.object_at(address));
        let used: HashSet<_> = used.map(|object| object.load_address).collect();
        let mut files = Vec::new();
        for object in program.objects.iter().filter(|object| used.contains(&object.load_address)) {
            object.constant_parts().for_each(|part| self.copy(part));
            match object.file.as_ref().map(|file| (&file.origin, file.bytes())) {
                Some((&Origin::Memory(address), bytes)) => self.image.add(address, bytes),
                Some((_, bytes)) => files.push((object.load_address, bytes)),
                None => {}
            }
        }
        // A PC outside every code object may point at the user's data.
        if !self.redact {
            let strays = waves.iter().filter(|wave| program.object_at(wave.site()).is_none());
            let windows: HashSet<_> = strays.map(|wave| program.window(wave)).collect();
            windows.into_iter().for_each(|window| self.copy(window));
        }
        let extras = Extras {
            redacted: self.redact || self.process.redacted,
            pid: self.process.pid,
            mappings: self.process.memory.mappings.clone(),
            files: Vec::new(),
        };
        self.image.add_note(extras::NOTE_NAME, extras::NOTE_TYPE, extras.into_body(&files));
    }
}

/// A record in which only the words that say where and how the wave stopped are left.
fn redacted(wave: &Wave, record: &Record) -> Vec<u8> {
    let mut bytes = vec![0; record.bytes().len()];
    for part in crate::report::record_parts(wave).filter(|part| part.is_control) {
        bytes[part.range.clone()].copy_from_slice(&record.bytes()[part.range]);
    }
    bytes
}
