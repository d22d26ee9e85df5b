//! The handlers that Linux releases are known to ship.
//!
//! To add a release, take the hashes from `cwsr verify TREE --json`.

use cwsr_arch::Family;

/// A family, the SHA-256 of an array for it, and the releases seen to ship that, oldest first.
#[rustfmt::skip]
const SHIPPED: &[(&str, &str, &[&str])] = &[
    ("gfx8", "7ed00d506e264a1afe3b0010730003dd79dfce9917e7f8478eabc365f686639c", &["6.1.195", "6.12.122", "7.3.8"]),
    ("gfx9", "4d13a31f609650820dc074e63e6e0b3d4b2088e6bc5fd2889b0a538e127e13fd", &["6.1.195"]),
    ("gfx9", "b3d5282f75bffa8c59b5e3fbffe212f4143e0de5e25715ca8f0abb2b9b97521e", &["6.12.122"]),
    ("gfx9", "86b76c5593c8ec8402d405c600d180ca87c6efa3ee2bb38b7c599fac0d5935da", &["7.3.8"]),
    ("nv1x", "9b374461109e05f628ca5977de24904e3306bef71c04e0f8af49d94f9f2cbfbb", &["6.1.195"]),
    ("nv1x", "b4851f30fb6a749f3e9f2b3415d0fbe176beed56c7c14ed8c7ff34d5ad38eefe", &["6.12.122", "7.3.8"]),
    ("arcturus", "66247b0559688da76f52ce8cf61cc48f0b8dbf1ed2dc27bc234556e3b7f09947", &["6.1.195"]),
    ("arcturus", "f6a218bb038155aba388fc9e2e7ed9b2177fd26ee2950392a94c6eb370a47571", &["6.12.122"]),
    ("arcturus", "44f3c8a332ca7302103db94ac6d87d10e928eb7d3cb3e57fe58729dc95a9723b", &["7.3.8"]),
    ("aldebaran", "d5ab1232ce99537ce0e4da80e09dc7e6af473084f1faf72f4e45baf405803841", &["6.1.195"]),
    ("aldebaran", "97be35820a996858bfbf69d33719bdb96cea8b7aaf96abcee2580ce5d3b7f003", &["6.12.122"]),
    ("aldebaran", "d82f2e5ad9dac9a7909c350dee4e363c8a00941f5a64198c83cb8fd120f75450", &["7.3.8"]),
    ("gfx10", "4b3d80d69237beb3fec56b845aacca13d60b04cd58fcacc46849463fd6a3d703", &["6.1.195"]),
    ("gfx10", "f4301fd24a6af974d73b65dc6094be39d93844f910277e69bfd54ea7f0f0c910", &["6.12.122", "7.3.8"]),
    ("gfx11", "0442d7ef0ca07bcdeaa2509e57c98d41d2803b8fcbdcedecb458bb33a965468f", &["6.1.195"]),
    ("gfx11", "11e00216b4515117387d50c58f32a688f547b940ba5ddb7b4516770833e2451b", &["6.12.122", "7.3.8"]),
    ("gfx9_4_3", "6e3ec572660dd1363c3a60414794af8470404afee7489da9b495a1ec788c91dd", &["6.12.122"]),
    ("gfx9_4_3", "c6099b4ed2ff60ac627ea623fe62f339ef8b83206b91a6f47cab42304e20b666", &["7.3.8"]),
    ("gfx12", "106f524b2c7840c13fe86f6a4eff9a3d50815ada5456da77973e32703d058981", &["6.12.122"]),
    ("gfx12", "c17795e8eaec0290ec8288d0a890da6f523e7a7c8779db1c3750487e50c1869f", &["7.3.8"]),
    ("gfx9_5_0", "b9bce00a9c7d576d542ca71be84d9e2e7d5c139db0d89314ea9e194ab8ce800e", &["7.3.8"]),
    ("gfx12_1_0", "43a39ed4d69bd8f9151834ebf6ad38366e486356ef03df7b8dedd9ba9e607380", &["7.3.8"]),
];

/// The releases known to ship the array with this hash.
pub(crate) fn shipping(sha256: &str) -> &'static [&'static str] {
    SHIPPED.iter().find(|(_, hash, _)| *hash == sha256).map_or(&[], |(_, _, releases)| releases)
}

/// The Linux releases known to ship a handler for `family`, oldest first.
pub fn releases_with(family: Family) -> Vec<&'static str> {
    let rows = SHIPPED.iter().filter(|(name, _, _)| *name == family.name());
    rows.flat_map(|(_, _, releases)| releases.iter().copied()).collect()
}
