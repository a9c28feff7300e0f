//! Cities for Throng.
