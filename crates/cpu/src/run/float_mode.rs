//! Gives kernels the default floating-point mode on threads whose program has changed it.
//!
//! A program built with `-ffast-math` flushes denormals in all its threads, and kernels run on those too.

/// Puts the thread's own mode back when dropped.
pub struct DefaultFloatMode(Option<u64>);

impl DefaultFloatMode {
    pub fn enter() -> DefaultFloatMode {
        let own = Some(register::read()).filter(|own| own & !register::FLAGS != register::DEFAULT);
        own.inspect(|_| register::write(register::DEFAULT));
        DefaultFloatMode(own)
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        self.0.into_iter().for_each(register::write);
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    pub const DEFAULT: u64 = 0x1f80;
    /// The exceptions that have occurred, which are no part of the mode.
    pub const FLAGS: u64 = 0x3f;

    pub fn read() -> u64 {
        let mut mode = 0u32;
        // SAFETY: it stores four bytes in `mode`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut mode, options(nostack)) };
        mode.into()
    }

    pub fn write(mode: u64) {
        // SAFETY: the mode is the default, or one that the thread had.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &(mode as u32), options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    pub const DEFAULT: u64 = 0;
    pub const FLAGS: u64 = 0;

    pub fn read() -> u64 {
        let mode;
        // SAFETY: it only reads a register.
        unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) mode, options(nostack)) };
        mode
    }

    pub fn write(mode: u64) {
        // SAFETY: the mode is the default, or one that the thread had.
        unsafe { std::arch::asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("Clarify runs on x86-64 and AArch64");
