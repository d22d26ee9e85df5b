//! A small core with only what a report on some waves needs.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use cwsr_arch::{Family, Spec};

use super::CoreImage;
use super::area::StackBuilder;
use super::elf::LINE;
use super::extras::{self, Extras};
use crate::area::{Area, Slice};
use crate::code::{CodeObject, Origin, Program};
use crate::format::{DebugRoot, Header, KernelDescriptor, Link, PAGE, Packet, QueueDescriptor};
use crate::{Dispatch, Error, Process, Record, Wave, Words, limits};

/// How much of the start of each kernel is kept.
const ENTRY_BYTES: u64 = 256;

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
    let dispatches = extract.dispatches(&waves);
    extract.code(&dispatches, &waves);
    let descriptors = dispatches.iter().map(|dispatch| dispatch.packet.kernel_descriptor);
    extract.code_objects(descriptors.chain(waves.iter().map(|wave| wave.site())));
    Ok(extract.image)
}

struct Extract<'a> {
    program: &'a Program<'a>,
    process: &'a Process,
    redact: bool,
    image: CoreImage<'a>,
}

impl<'a> Extract<'a> {
    /// Copies as much of `range` as the dump has.
    fn copy(&mut self, range: Range<u64>) {
        for (address, piece) in self.process.memory.held(range) {
            self.image.add(address, piece);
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

    /// Copies the packets, descriptors and arguments of the dispatches of `waves`.
    fn dispatches(&mut self, waves: &[&Wave]) -> Vec<&'a Dispatch> {
        let used: BTreeSet<_> = waves.iter().filter_map(|wave| wave.dispatch).collect();
        let used: Vec<_> = used.iter().map(|&n| &self.process.dispatches[n as usize]).collect();
        for dispatch in &used {
            self.copy_record::<Packet>(dispatch.address);
            self.copy_record::<KernelDescriptor>(dispatch.packet.kernel_descriptor);
            if let Some(bytes) = self.program.arguments(dispatch).bytes {
                self.add_user_data(dispatch.packet.kernarg, bytes);
            }
        }
        used
    }

    /// Copies the instructions that listings show, and the start of each kernel. They also tell
    /// whether a file that is given later has the right code.
    fn code(&mut self, dispatches: &[&Dispatch], waves: &[&Wave]) {
        let program = self.program;
        let entries = dispatches.iter().filter_map(|dispatch| dispatch.entry());
        let mut windows: HashSet<_> =
            entries.map(|entry| (entry, entry..entry.saturating_add(ENTRY_BYTES))).collect();
        windows.extend(waves.iter().map(|wave| (wave.site(), program.window(wave))));
        for (site, window) in windows {
            // Padding in place of code would make the right file differ.
            let window =
                window.start / LINE * LINE..window.end.saturating_add(LINE - 1) / LINE * LINE;
            if !self.redact {
                self.copy(window);
                continue;
            }
            // A PC that has gone astray may point at the user's data.
            for code in program.object_at(site).into_iter().flat_map(CodeObject::code) {
                self.copy(window.start.max(code.start)..window.end.min(code.end));
            }
        }
    }

    /// Copies the tables and the files of the code objects that have one of `addresses`.
    fn code_objects(&mut self, addresses: impl Iterator<Item = u64>) {
        let program = self.program;
        let used = addresses.filter_map(|address| program.object_at(address));
        let used: HashSet<_> = used.map(|object| object.load_address).collect();
        let mut files = Vec::new();
        for object in program.objects.iter().filter(|object| used.contains(&object.load_address)) {
            object.tables().for_each(|part| self.copy(part));
            match object.file.as_ref().map(|file| (&file.origin, file.bytes())) {
                Some((&Origin::Memory(address), bytes)) => self.image.add(address, bytes),
                Some((_, bytes)) => files.push((object.load_address, bytes)),
                None => {}
            }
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
