//! Plans the interfaces and links of one machine or device.
