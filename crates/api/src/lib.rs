//! The C boundary of OpenCL: dispatch table, handles, queries and error codes.
