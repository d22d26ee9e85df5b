//! Everything that is written can be read back, and damage is refused.

use std::io::{self, Read};

use cwsr_arch::Family;
use cwsr_blob::{Array, Format, Host, Identity, Provenance, limits, read, write};
use cwsr_isa::{Code, Label, Target};

const HOLD_MANY: [Format; 4] =
    [Format::Header, Format::Rust, Format::Object(Host::X86_64), Format::Object(Host::Aarch64)];

fn code(target: Target) -> Code {
    Code::new(target, vec![0xbf82_0000, target.version(), 0xbf81_0000])
}

fn bytes(arrays: &[Array], format: Format) -> Vec<u8> {
    write(arrays, format, Provenance::Converted).unwrap()
}

fn gfx1030() -> [Array; 1] {
    [code("gfx1030".parse().unwrap()).into()]
}

fn replace(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..at], new, &bytes[at + old.len()..]].concat()
}

#[test]
fn all_families_come_back_from_one_file() {
    let arrays: Vec<Array> = Family::all().map(|family| code(family.target()).into()).collect();
    for format in HOLD_MANY {
        for provenance in [Provenance::Generated, Provenance::Converted, Provenance::Assembled] {
            let file = write(&arrays, format, provenance).unwrap();
            assert_eq!(read(&file[..], None).unwrap().arrays, arrays, "{format:?}");
        }
    }
    for format in [Format::Raw, Format::Elf, Format::Listing] {
        let refusal = write(&arrays, format, Provenance::Converted).unwrap_err();
        assert_eq!(refusal.to_string(), "this format holds one handler, not 11");
    }
}

#[test]
fn an_array_that_an_object_would_lose_is_refused() {
    for name in ["vendor_hex", "cwsr_trap_size"] {
        let header = format!("uint32_t cwsr_trap_gfx9_hex[] = {{1}}; uint32_t {name}[] = {{2}};");
        let arrays = read(header.as_bytes(), None).unwrap().arrays;
        let refusal = write(&arrays, Format::Object(Host::X86_64), Provenance::Converted);
        assert!(refusal.unwrap_err().to_string().ends_with(&format!("`{name}` is not")));
    }
}

#[test]
fn an_elf_file_keeps_the_chip_and_the_labels() {
    for target in Target::all() {
        let labels = vec![Label { name: "save".into(), offset: 8 }];
        let arrays = [code(target).with_labels(labels).into()];
        let contents = read(&bytes(&arrays, Format::Elf)[..], None).unwrap();
        assert_eq!((&contents.arrays[..], &contents.warnings[..]), (&arrays[..], &[][..]));
    }
}

#[test]
fn a_patched_or_newer_elf_file_is_read_with_a_warning() {
    let file = bytes(&gfx1030(), Format::Elf);
    let patched = replace(&file, &[0, 0, 0x81, 0xbf], &[0, 0, 0x80, 0xbf]);
    let contents = read(&patched[..], None).unwrap();
    assert_eq!(contents.arrays[0].words()[2], 0xbf80_0000);
    assert_eq!(contents.warnings, ["`.text` has changed since the file was written"]);

    let contents = read(&replace(&file, b"\"version\":1", b"\"version\":2")[..], None).unwrap();
    assert_eq!(contents.arrays, gfx1030());
    assert_eq!(contents.warnings, ["ignoring the note of unknown version 2"]);
}

#[test]
fn a_cut_elf_file_is_refused_and_a_corrupt_one_does_not_panic() {
    for format in [Format::Elf, Format::Object(Host::X86_64)] {
        let file = bytes(&gfx1030(), format);
        for at in 4..file.len() {
            assert!(read(&file[..at], None).is_err(), "{format:?} cut at {at}");
            for byte in [0, 0x7f, 0xff] {
                let mut corrupt = file.clone();
                corrupt[at] = byte;
                let found = read(&corrupt[..], None).map(|contents| contents.arrays.len());
                assert!(!matches!(found, Ok(0)));
            }
        }
    }
}

#[test]
fn raw_words_need_a_target_and_a_whole_length() {
    let (file, target) = (bytes(&gfx1030(), Format::Raw), "gfx1030".parse().ok());
    assert_eq!(read(&file[..], target).unwrap().arrays, gfx1030());
    let refusal = |bytes: &[u8], target| read(bytes, target).unwrap_err().to_string();
    assert_eq!(refusal(&file, None), "the file does not say which GPU it is for");
    assert!(refusal(&file[..7], target).contains("7 bytes, which is not a whole number"));
    assert_eq!(refusal(&[], target), "the file is empty");
}

#[test]
fn a_name_that_is_no_identifier_is_not_written() {
    let object = bytes(&gfx1030(), Format::Object(Host::X86_64));
    let object = replace(&object, b"gfx10_hex\0", b"*/;\n(_hex\0");
    let arrays = read(&object[..], None).unwrap().arrays;
    let refusal = write(&arrays, Format::Header, Provenance::Converted).unwrap_err();
    assert_eq!(refusal.to_string(), r"`cwsr_trap_*/;\n(_hex` cannot be the name of an array");
}

#[test]
fn input_past_a_limit_is_refused() {
    let target = "gfx1030".parse().ok();
    let refusal = |file: &mut dyn Read| read(file, target).unwrap_err().to_string();
    assert_eq!(refusal(&mut io::repeat(0)), "larger than the limit of 16 MiB");
    let mut large = io::repeat(0).take(limits::HANDLER_BYTES as u64 + 4);
    assert!(refusal(&mut large).contains("larger than the limit of 1024 KiB"));
    let mut object = bytes(&gfx1030(), Format::Object(Host::X86_64));
    assert!(refusal(&mut object.chain(io::repeat(0))).ends_with("the limit of 17 MiB"));
    const SECTION_TABLE_OFFSET: usize = 0x28;
    object[SECTION_TABLE_OFFSET..][..8].copy_from_slice(&(limits::ELF_BYTES + 1).to_le_bytes());
    assert!(refusal(&mut object.chain(io::repeat(0))).ends_with("the limit of 1024 MiB"));
    let many: String =
        (0..=limits::ARRAYS).map(|n| format!("u32 cwsr_trap_{n}[] = {{1}};")).collect();
    assert_eq!(refusal(&mut many.as_bytes()), "there are more than 64 arrays");
}

#[test]
fn an_identity_gives_size_headroom_and_hash() {
    let array = Code::new("gfx1100".parse().unwrap(), vec![0; 16]).into();
    // From `head -c 64 /dev/zero | sha256sum`.
    let hash = "f5a5fd42d16a20302798ef6ed309979b43003d2320d9f0e8ea9831a92759fb4b";
    assert_eq!(
        Identity::new(&array, None).to_string(),
        format!(
            "64 bytes (4032 under the limit of 4096), sha256 {hash}, in no known Linux release"
        )
    );
    assert_eq!(Identity::new(&array, Some(60)).headroom, Some(-4));
}
