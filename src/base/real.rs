//! The functions of floats whose last digit depends on who wrote them. CPython takes the system's, and so does hognose.
//!
//! WebAssembly has none, and Rust's own are often a digit off, so that `exp(1)` is not `e`. Correctly rounded ones
//! nearly always agree with a system's.

macro_rules! functions {
    ($($name:ident($($parameter:ident),+) = $of_system:ident or $rounded:ident;)+) => {$(
        #[inline]
        pub(crate) fn $name($($parameter: f64),+) -> f64 {
            #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
            return f64::$of_system($($parameter),+);
            #[cfg(all(target_family = "wasm", target_os = "unknown"))]
            return pxfm::$rounded($($parameter),+);
        }
    )+};
}

functions! {
    cos(x) = cos or f_cos;
    exp(x) = exp or f_exp;
    ln(x) = ln or f_log;
    pow(base, exponent) = powf or f_pow;
    sin(x) = sin or f_sin;
    tan(x) = tan or f_tan;
}
