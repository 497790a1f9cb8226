import "../styles/theme.css";
