//! Not written yet.

use crate::prelude::*;

/// `--tf-replica-id-to-device-ordinal`.
pub static REPLICA_ID_TO_ORDINAL: Pass =
    Pass::per_module("tf-replica-id-to-device-ordinal", "Not written yet.", |module, _| {
        Err(module.error("`--tf-replica-id-to-device-ordinal` is not written yet"))
    });
