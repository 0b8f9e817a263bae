//! How a job's fields are spelled in JSON.

pub mod address {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use setebos_abi::GuestAddr;

    pub fn serialize<S: Serializer>(address: &GuestAddr, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(address)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<GuestAddr, D::Error> {
        let text = String::deserialize(deserializer)?;
        let value = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        value.map(GuestAddr).ok_or_else(|| D::Error::custom("an address is 0x and at most 16 hexadecimal digits"))
    }
}

pub mod bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD
            .decode(String::deserialize(deserializer)?)
            .map_err(|error| D::Error::custom(format!("bad base64: {error}")))
    }
}

pub mod queue {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::QueueId;

    pub fn serialize<S: Serializer>(queue: &QueueId, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(if *queue == QueueId::Graphics { "graphics" } else { "compute" })
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<QueueId, D::Error> {
        match String::deserialize(deserializer)?.as_str() {
            "graphics" => Ok(QueueId::Graphics),
            "compute" => Ok(QueueId::Compute(0)),
            other => Err(D::Error::unknown_variant(other, &["graphics", "compute"])),
        }
    }
}
